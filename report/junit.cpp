#include "report/results.hpp"

#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

#include "report/wording.hpp"

namespace ropecheck {
namespace {

void set(pugi::xml_node node, const char* key, std::string_view text) {
  node.append_attribute(key) = printable(text).c_str();
}

pugi::xml_node add_test(pugi::xml_node suite, const Result& result, std::string_view name) {
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "classname", "ropecheck." + title_of(result));
  set(test, "name", name);
  return test;
}

void add_property(pugi::xml_node suite, const Result& result, const PropertyResult& property) {
  pugi::xml_node test = add_test(suite, result, property.title());
  if (property.status == Status::passed) return;
  if (property.status != Status::failed) {
    return set(test.append_child("skipped"), "message",
               fmt::format("{}: {}", name(property.status),
                           property.waived.empty() ? property.reason
                                                   : result.reason_for(property.waived.front())));
  }
  if (property.findings.empty())
    return set(test.append_child("failure"), "message", property.reason);
  const Failure& first = property.findings.front().reproducer.failure;
  const pugi::xml_node failure = test.append_child("failure");
  set(failure, "type", name(first.kind));
  set(failure, "message", summary_of(property.findings.front()));
  std::string text;
  for (const Finding& finding : property.findings) {
    text += fmt::format("{}\n\n", fmt::join(describe(finding.reproducer, finding.file,
                                                     target_arguments(result), finding.diagnosis),
                                            "\n"));
  }
  failure.text() = text.c_str();
}

void add_suite(pugi::xml_node suites, const Result& result) {
  pugi::xml_node suite = suites.append_child("testsuite");
  set(suite, "name", "ropecheck " + title_of(result));
  pugi::xml_node settings = suite.append_child("properties");
  for (const auto& [key, value] :
       {std::pair{"seed", std::to_string(result.seed)},
        std::pair{"level", std::string(result.level_name())},
        std::pair{"precision", to_string(result.precision)},
        std::pair{"rests_on", fmt::format("{}", fmt::join(result.caveats, "; "))}}) {
    const pugi::xml_node setting = settings.append_child("property");
    set(setting, "name", key);
    set(setting, "value", value);
  }
  for (const PropertyResult& property : result.properties) add_property(suite, result, property);
  for (const std::string& problem : result.problems) {
    set(add_test(suite, result, problem.substr(0, problem.find(':'))).append_child("error"),
        "message", problem);
  }
  // JUnit has no warnings, and a skipped test is what its readers show in yellow.
  for (const std::string& warning : result.warnings)
    set(add_test(suite, result, "warning: " + warning).append_child("skipped"), "message", warning);
  for (const auto& [key, path] :
       {std::pair{"tests", "testcase"}, std::pair{"failures", "testcase/failure"},
        std::pair{"errors", "testcase/error"}, std::pair{"skipped", "testcase/skipped"}}) {
    suite.append_attribute(key) = suite.select_nodes(path).size();
  }
  set(suite, "time", fmt::format("{:.3f}", result.seconds));
}

}  // namespace

std::string junit_report(const Results& results) {
  pugi::xml_document document;
  const pugi::xml_node suites = document.append_child("testsuites");
  for (const Result& run : results.runs) add_suite(suites, run);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace ropecheck
