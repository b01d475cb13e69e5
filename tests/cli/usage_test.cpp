#include "reference/io/files.hpp"
#include "tests/support/command.hpp"

namespace ropecheck {
namespace {

using testing::HasSubstr;
using Usage = CommandTest;

TEST_F(Usage, EveryHelpShowsExamples) {
  for (const std::string command : {"", "check", "replay", "spec", "list"}) {
    const Finished run = ropecheck(command + " --help");
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.out, HasSubstr("  ropecheck " + command));
  }
}

TEST_F(Usage, ListNamesEverything) {
  const Finished run = ropecheck("list");
  EXPECT_EQ(run.status, 0);
  for (const char* name : {"  cpu ", "  ggml ", "  fault:v-rotated ", "  kv-cache-offset ",
                           "  fast-math ", "  yarn:ggml ", "  gpt-oss "}) {
    EXPECT_THAT(run.out, HasSubstr(name));
  }
}

TEST_F(Usage, UnknownNamesAndBadArgumentsAreRefused) {
  expect_refusal(ropecheck(""), "no command");
  expect_refusal(ropecheck("chek cpu"), "chek");
  expect_refusal(ropecheck("check"), "TARGET");
  expect_refusal(ropecheck("check cpuu"), "no such target");
  expect_refusal(ropecheck("check cpu --level fast"), "choose from quick, standard, deep");
  expect_refusal(ropecheck("check cpu --only norm"), "unknown property 'norm'");
  expect_refusal(ropecheck("check cpu --precision half"), "unknown precision 'half'");
  expect_refusal(ropecheck("check cpu --require speed"), "bitwise");
  expect_refusal(ropecheck("check cpu --seed -1"), "--seed");
  expect_refusal(ropecheck("check cpu --jobs 0"), "--jobs");
  expect_refusal(ropecheck("check cpu --json - --junit -"), "same destination");
  expect_refusal(ropecheck("list kernels"), "unknown topic");
}

TEST_F(Usage, APlugInThatCannotBeLoadedIsRefused) {
  expect_refusal(ropecheck("check ./missing.so"), "./missing.so: no such file");
  write_file(folder() / "text.so", std::string(100, 'x'));
  expect_refusal(ropecheck("check text.so"), "invalid ELF header");
  expect_refusal(ropecheck("check " NO_ENTRY_PLUGIN), "does not export ropecheck_entry");
  expect_refusal(check_misbehaving("abi-2", ""), "ABI version is 2");
  expect_refusal(check_misbehaving("null", ""), "returned NULL");
  expect_refusal(check_misbehaving("no-pairing", ""), "no pairing is declared");
  expect_refusal(check_misbehaving("bad-precision", ""), "unknown precision 'float'");
  expect_refusal(check_misbehaving("bad-layout", ""), "layout is 99");
  expect_refusal(check_misbehaving("abort-on-load", ""), "while loading: no licence file");
}

TEST_F(Usage, AModelInPlaceOfATargetIsPointedToItsCommand) {
  write_file(folder() / "my model/config.json", "{}");
  expect_refusal(ropecheck("check 'my model'"), "`ropecheck audit 'my model'`");
  expect_refusal(ropecheck("check 'my model/config.json'"), "`--model 'my model/config.json'`");
  for (const std::string file : {"model.gguf", "model.onnx"}) {
    write_file(folder() / file, "x");
    for (const char* command : {"check ", "identify ", "report ", "audit "})
      expect_refusal(ropecheck(command + file), "`ropecheck spec " + file + "`");
  }
  expect_refusal(ropecheck("check makers/Model-3.1"), "`ropecheck audit`");
}

TEST_F(Usage, AFileOfTheWrongKindIsToldWhatIsNeeded) {
  write_file(folder() / "rope.c", "x");
  expect_refusal(ropecheck("check rope.c"), "compile it into a shared library");
  write_file(folder() / "dump.npz", "x");
  expect_refusal(ropecheck("verify dump.npz"), "--input, --output and --positions");
}

TEST_F(Usage, ACaseThatCannotBeReplayedIsRefused) {
  expect_refusal(ropecheck("replay missing.json cpu"), "cannot read missing.json");
  expect_refusal(ropecheck("replay . cpu"), "Is a directory");
  expect_refusal(ropecheck("replay /dev/zero cpu"), "larger than the limit");
  write_file(folder() / "cut.json", R"({"format": "ropecheck-case", "ver)");
  expect_refusal(ropecheck("replay cut.json cpu"), "cut.json is not a usable case");
  ASSERT_EQ(ropecheck("check fault:v-rotated --level quick --seed 1 --only pass-through").status,
            1);
  expect_refusal(ropecheck("replay " + saved_case() + " " EXAMPLE_PLUGIN),
                 "does not apply to this target");
}

TEST_F(Usage, AReportThatCannotBeWrittenIsAnError) {
  expect_refusal(ropecheck("check cpu --level quick --only rejection --json /dev/full"),
                 "No space left");
}

}  // namespace
}  // namespace ropecheck
