#include "report/results.hpp"

#include "harness/cases/schema.hpp"
#include "report/model.hpp"

namespace ropecheck {

JSON_FIELDS(Gap, ALWAYS(feature, reason));
JSON_FIELDS(Shard, ALWAYS(index, count));
JSON_FIELDS(Regressions, ALWAYS(run, left_out));
JSON_FIELDS(Fuzzing, always("coverage", &T::has_code_coverage),
            ALWAYS(jobs, corpus, corpus_before, corpus_after),
            always("corpus_unusable", &T::unusable), ALWAYS(interrupted));

namespace {

constexpr int kVersion = 1;

Json coverage_json(const Coverage& coverage) {
  return {{"cases", coverage.cases},
          {"judged", coverage.judged},
          {"declined", coverage.declined_cases()},
          {"declined_because", coverage.declined},
          {"empty_calls_refused", coverage.refused_empty},
          {"calls", coverage.calls},
          {"emulated_launches", coverage.launches},
          {"elements_compared", coverage.compared},
          {"elements_unverified", coverage.unverified},
          {"calls_unrelated", coverage.unrelated_calls},
          {"calls_ambiguous", coverage.ambiguous_calls},
          {"tokens_unverified", coverage.unresolved_tokens},
          {"farthest_position_judged", coverage.farthest_resolved},
          {"nearest_position_unverified", to_json_value(coverage.nearest_unresolved)},
          {"most_tokens", coverage.most_tokens},
          {"most_elements", coverage.most_elements},
          {"most_calls", coverage.most_calls},
          {"worst_ratio", coverage.worst_ratio},
          {"bit_identical", coverage.bit_identical},
          {"bit_different", coverage.bit_different},
          {"nonfinite_left_plane", coverage.nonfinite_left_plane}};
}

Json property_json(const Result& result, const PropertyResult& property) {
  Json json{
      {"name", property.name}, {"status", name(property.status)}, {"reason", property.reason}};
  if (!property.layer_type.empty()) json["layer_type"] = property.layer_type;
  json.update(coverage_json(property.coverage));
  if (property.repeats > 0) json["repeats"] = property.repeats;
  json["findings"] = Json::array();
  for (const Finding& finding : property.findings)
    json["findings"].push_back(finding_json(finding));
  for (const Finding& finding : property.waived) {
    const int line = finding.reproducer.failure.waiver;
    Json entry{{"waiver",
                {{"line", line},
                 {"reason", result.reason_for(finding)},
                 {"cases", property.waived_cases.at(line)}}}};
    entry.update(finding_json(finding));
    json["waived"].push_back(entry);
  }
  return json;
}

Json result_json(const Result& result) {
  Json json{{"format", "ropecheck-result"},
            {"version", kVersion},
            {"ropecheck", ROPECHECK_VERSION},
            {"verdict", name(result.verdict)},
            {"target", result.target},
            {"seed", result.seed},
            {"level", result.level_name()},
            {"precision", to_string(result.precision)},
            {"declaration", to_json_value(result.declaration)},
            {"seconds", result.seconds},
            {"cases_left", result.cases_left},
            {"problems", result.problems},
            {"warnings", result.warnings},
            {"notes", result.notes},
            {"rests_on", result.caveats},
            {"total", coverage_json(result.total)},
            {"not_exercised", to_json_value(result.not_exercised)},
            {"properties", Json::array()}};
  if (result.model) json["model"] = model_json(*result.model);
  if (result.model) json["model_name"] = result.model_name;
  if (result.shard.count > 1) json["shard"] = to_json_value(result.shard);
  json["regressions"] = to_json_value(result.regressions);
  if (result.fuzzing) json["fuzzing"] = to_json_value(result.fuzzing);
  for (const PropertyResult& property : result.properties)
    json["properties"].push_back(property_json(result, property));
  return json;
}

}  // namespace

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json finding_json(const Finding& finding) {
  Json json{{"case_index", finding.case_index},
            {"shrink_steps", finding.shrink_steps},
            {"confirmed", finding.confirmed},
            {"cause", or_null(finding.diagnosis.cause)},
            {"measured", or_null(finding.diagnosis.measured)},
            {"advice", or_null(finding.diagnosis.advice)},
            {"file", or_null(finding.file)},
            {"origin", or_null(finding.origin)}};
  json.update(to_json_value(finding.reproducer));
  return json;
}

std::string json_report(const Results& results, bool as_a_list) {
  Json json{
      {"format", "ropecheck-results"}, {"version", kVersion}, {"verdict", name(results.verdict())}};
  for (const Result& run : results.runs) json["runs"].push_back(result_json(run));
  if (!as_a_list) json = Json(json["runs"].front());
  json["unused_waivers"] = Json::array();
  for (const Waiver& waiver : results.unused_waivers)
    json["unused_waivers"].push_back({{"line", waiver.line}, {"reason", waiver.reason}});
  return dump(json, 1) + "\n";
}

}  // namespace ropecheck
