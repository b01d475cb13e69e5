#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "reference/io/files.hpp"
#include "tests/support/command.hpp"

namespace ropecheck {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using Check = CommandTest;

json findings_of_reference(const Finished& run) {
  return json::parse(run.out)["properties"][0]["findings"];
}

TEST_F(Check, TheExamplePlugInPassesAndSaysWhatWasNotExercised) {
  const Finished run = ropecheck("check " EXAMPLE_PLUGIN " --level quick --seed 9");
  EXPECT_EQ(run.status, 0) << run.out;
  EXPECT_THAT(run.out, testing::StartsWith("seed 9,"));
  EXPECT_THAT(run.out, HasSubstr("not exercised (not declared): f64, f16, bf16, interleaved"));
  EXPECT_THAT(run.out, HasSubstr("skipped    rejection"));
  EXPECT_EQ(run.err, "");
  EXPECT_FALSE(std::filesystem::exists(folder() / ".ropecheck"));
}

TEST_F(Check, TheReplayLineWorksAsPrinted) {
  const Finished run = ropecheck(
      "check fault:row-zero-positions --level quick --seed 1 --only kv-cache-offset "
      "--findings \"it's here\"");
  EXPECT_EQ(run.status, 1);
  const std::string marker = "replay: ropecheck ";
  const std::size_t start = run.out.find(marker) + marker.size();
  const std::string command = run.out.substr(start, run.out.find('\n', start) - start);
  EXPECT_EQ(ropecheck(command).status, 1);
  EXPECT_EQ(ropecheck(command.substr(0, command.rfind(' ')) + " cpu").status, 0);
}

TEST_F(Check, AKernelThatPrintsDisturbsNothing) {
  const Finished run = check_misbehaving("print", "--only pairing --json -");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(json::parse(run.out)["verdict"], "passed");
  EXPECT_THAT(run.err, Not(HasSubstr("noise")));
}

TEST_F(Check, ADeathIsAFindingAndTheRunGoesOn) {
  for (const auto& [behaviour, detail] :
       {std::pair{"exit", "exited with status 0"}, std::pair{"segfault", "the kernel "}}) {
    const Finished run =
        check_misbehaving(behaviour, "--only reference,rounding,spectrum --json -");
    EXPECT_EQ(run.status, 1);
    const json finding = findings_of_reference(run).at(0);
    EXPECT_EQ(finding["failure"]["kind"], "crash");
    EXPECT_THAT(finding["failure"]["detail"], HasSubstr(detail));
    EXPECT_EQ(finding["case"]["calls"][0]["q_heads"], 3);
    EXPECT_GT(json::parse(run.out)["properties"][6]["cases"], 0);
  }
}

TEST_F(Check, ACrashDoesNotHideAWrongValue) {
  const json findings =
      findings_of_reference(check_misbehaving("crash-or-wrong", "--only reference --json -"));
  ASSERT_EQ(findings.size(), 2U);
  for (const json& finding : findings) {
    EXPECT_EQ(finding["case"]["calls"][0]["q_heads"],
              finding["failure"]["kind"] == "crash" ? 2 : 1);
  }
}

TEST_F(Check, AWrongResultThatDoesNotComeBackIsStillReported) {
  const Finished run = check_misbehaving("wrong-once", "--only reference --json -");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(findings_of_reference(run).at(0)["confirmed"], false);
  EXPECT_THAT(run.err, HasSubstr("suspect a race"));
}

TEST_F(Check, AStallThatDoesNotComeBackIsNeitherAFindingNorAPass) {
  const Finished run = check_misbehaving("stall-once", "--only pairing --timeout 1");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out, HasSubstr("cut short once and not again"));
}

TEST_F(Check, DoingNothingIsNoPass) {
  EXPECT_EQ(check_misbehaving("do-nothing", "--only strides").status, 1);
}

TEST_F(Check, DecliningEverythingIsNoPass) {
  const Finished run = check_misbehaving("decline-all", "--junit out.xml");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out, HasSubstr("reference judged nothing: the target declined"));
  EXPECT_THAT(read_file(folder() / "out.xml"), HasSubstr("errors=\"6\""));
}

TEST_F(Check, DecliningEveryBatchIsNoPass) {
  const Finished run = check_misbehaving("decline-batches", "--only reference");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out,
              HasSubstr("nothing judged for a batch above 1: narrow the declaration's max_batch"));
  EXPECT_THAT(run.out, HasSubstr("per-row positions"));
}

TEST_F(Check, OtherDeclinesAreWarningsInEveryReportAndStayOneLine) {
  const Finished run = ropecheck("check " MISBEHAVING_PLUGIN
                                 " --level quick --seed 1 --only reference --junit out.xml",
                                 "GITHUB_ACTIONS=true MISBEHAVE=decline-three-heads");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, testing::ContainsRegex("\nwarning: the target declined [0-9]+ of"));
  EXPECT_THAT(run.out, HasSubstr("\n::warning title=ropecheck"));
  EXPECT_THAT(run.out, Not(HasSubstr("\n::error")));
  EXPECT_THAT(read_file(folder() / "out.xml"), HasSubstr("name=\"warning: the target declined"));
}

TEST_F(Check, PositionsThatTheBoundCannotTellApartAreNoPass) {
  const Finished run = check_misbehaving("far-positions", "--only reference");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out, HasSubstr("cannot tell the positions from their neighbours"));
}

TEST_F(Check, APropertyThatCannotApplyIsNoPassOnItsOwn) {
  const Finished run = check_misbehaving("", "--only rounding");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out, HasSubstr("no 16-bit dtype is declared"));
}

TEST_F(Check, AKernelsTextStaysTextInEveryReport) {
  const Finished run =
      check_misbehaving("error", "--only reference --json out.json --junit out.xml");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("<b>&\\x1b[2J"));
  EXPECT_THAT(run.out, HasSubstr("\n  | PASSED\n"));
  EXPECT_EQ(json::parse(read_file(folder() / "out.json"))["verdict"], "failed");
  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_file((folder() / "out.xml").c_str()));
  EXPECT_THAT(junit.select_node("//testcase[@name='reference']/failure").node().text().get(),
              HasSubstr("<b>&\\x1b[2J"));
  const pugi::xml_node suite = junit.select_node("//testsuite").node();
  EXPECT_EQ(suite.attribute("failures").as_int(), 1);
  EXPECT_EQ(suite.attribute("skipped").as_int(), 17);
}

TEST_F(Check, GitHubGetsOneErrorForEachFaultWithTheOtherPropertiesThatItBreaks) {
  const std::string out =
      ropecheck("check fault:base-ignored --level quick --seed 1", "GITHUB_ACTIONS=true").out;
  const std::size_t first = out.find("\n::error ");
  ASSERT_NE(first, std::string::npos);
  EXPECT_EQ(out.find("\n::error ", first + 1), std::string::npos);
  EXPECT_THAT(out.substr(first), HasSubstr("%0Aalso breaks: composition, displacement"));
}

TEST_F(Check, RapidChecksEnvironmentVariableHasNoSay) {
  const std::string arguments = "check fault:base-ignored --level quick --seed 1 --only reference";
  const Finished run = ropecheck(arguments, "RC_PARAMS='max_success=0 noshrink=1 reproduce=AA'");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("head_dim 4"));
}

TEST_F(Check, PlugInsOfOtherReleasesLoadIfTheyNeedNothingUnknown) {
  EXPECT_EQ(check_misbehaving("older", "--only pairing").status, 0);
  EXPECT_EQ(check_misbehaving("newer", "--only pairing").status, 0);
  expect_refusal(check_misbehaving("newer-and-needs-it", ""), "later release");
}

TEST_F(Check, WithoutTheFuzzerItSaysWhatIsMissingAndTheRestWorks) {
  std::filesystem::copy_file(ROPECHECK_COMMAND, folder() / "alone");
  const std::string in_its_place = R"(sh -c 'shift; exec ./alone "$@"' -)";
  expect_refusal(ropecheck("fuzz cpu", in_its_place), "install Clang");
  EXPECT_EQ(ropecheck("check cpu --level quick --only pairing", in_its_place).status, 0);
}

TEST_F(Check, AFindingThatCannotBeSavedIsStillShown) {
  write_file(folder() / "taken", "");
  const Finished run = check_misbehaving("do-nothing", "--only pairing --findings taken");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("FAIL pairing"));
  EXPECT_THAT(run.out, HasSubstr("problem: cannot write taken/pairing-"));
}

}  // namespace
}  // namespace ropecheck
