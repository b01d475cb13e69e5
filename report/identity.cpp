#include "report/identity.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "harness/cases/schema.hpp"
#include "report/wording.hpp"

namespace ropecheck {
namespace {

constexpr int kIdentityVersion = 1;

std::string row(std::string_view label, const std::string& value) {
  return fmt::format("  {:<17}{}\n", label, value);
}

std::string measurement_text(const Measurement& m) {
  const Spec& spec = m.spec;
  const bool listed =
      spec.schedule.kind == ScheduleKind::listed && m.asked.schedule != spec.schedule;
  std::string text = row("pairing", std::string(name(spec.pairing)));
  text += row("rotary_dim", fmt::format("{} of {}{}", spec.rotary_dim, spec.head_dim,
                                        spec.window == Window::tail ? ", at the tail" : ""));
  text += row("sign", std::string(name(spec.sign)));
  if (spec.axis_count() > 1) {
    const auto& list = rule_of(spec.axes).list;
    text += row("axes", list ? fmt::format("{}, {} {}", name(spec.axes), list->name,
                                           fmt::join(spec.*list->member, ", "))
                             : std::string(name(spec.axes)));
  }
  text += row("position offset", std::to_string(m.offset));
  if (listed) {
    text += row("frequencies",
                fmt::format("of no known schedule: {:.6g}", fmt::join(m.frequencies, ", ")));
  } else {
    text += row("base", fmt::format("{}", spec.base));
    text += row("schedule", describe(spec.schedule).substr(std::size("schedule")));
  }
  text += row("gain", fmt::format("{:.6g}", m.gain));
  if (m.is_by_elimination)
    text += row("note", "its results hide the rotation; of the usual conventions, these give them");
  if (m.changes_at)
    text += row("note", fmt::format("the frequencies or the gain are others at position {}",
                                    *m.changes_at));
  return text;
}

std::string answer_text(const Probe& probe) {
  if (!probe.measurement) return one_line(probe.problem);
  const Measurement& m = *probe.measurement;
  if (m.is_as_asked()) return "as asked";
  std::string text = describe(m.spec);
  if (m.spec.schedule != m.asked.schedule)
    text += fmt::format(", schedule {}", name(m.spec.schedule.kind));
  return m.offset == 0 ? text : fmt::format("{}, position offset {}", text, m.offset);
}

/// JSON's spelling is Python's, but for the booleans.
std::string keywords(const Json& object) {
  std::vector<std::string> items;
  for (const auto& [key, value] : object.items()) {
    if (key == "schedule") {
      Json parameters = value;
      parameters.erase("name");
      items.push_back(fmt::format("schedule={}, {}", dump(value["name"]), keywords(parameters)));
    } else if (key == "spec") {
      items.push_back(fmt::format("spec=ropecheck.Spec({})", keywords(value)));
    } else {
      items.push_back(key + "=" +
                      (value.is_boolean() ? (value.get<bool>() ? "True" : "False") : dump(value)));
    }
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

template <class Enum>
std::string c_set(const char* field, const std::vector<Enum>& values, const char* prefix = "") {
  std::vector<std::string> constants;
  constants.reserve(values.size());
  for (const Enum value : values)
    constants.push_back(
        fmt::format("ROPECHECK_{}{}", prefix, boost::to_upper_copy(std::string(name(value)))));
  return fmt::format(".{} = {}, ", field, fmt::join(constants, " | "));
}

std::string c_spec(const Spec& spec) {
  std::string lists;
  std::string text = fmt::format(".head_dim = {}, .rotary_dim = {}, .base = {}, ", spec.head_dim,
                                 spec.rotary_dim, spec.base) +
                     c_set("pairing", std::vector{spec.pairing}) +
                     c_set("window", std::vector{spec.window}) +
                     c_set("sign", std::vector{spec.sign});
  if (spec.axis_count() > 1)
    text += c_set("axes", std::vector{spec.axes}, "AXES_") +
            fmt::format(".axis_count = {}, ", spec.axis_count());
  if (const auto& list = rule_of(spec.axes).list) {
    text +=
        fmt::format(".{} = {}{{{}}}, ", list->name, spec.axis_of.empty() ? "" : "(const int32_t[])",
                    fmt::join(spec.*list->member, ", "));
  }
  if (spec.max_position_embeddings != 0)
    text += fmt::format(".max_position_embeddings = {}, ", spec.max_position_embeddings);
  visit_given(spec.schedule, [&]<class T>(std::string_view key, const T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      text += fmt::format(".untruncated = {:d}, ", !value);
    } else if constexpr (std::is_arithmetic_v<T>) {
      text += fmt::format(".{} = {}, ", key, value);
    } else {
      lists += fmt::format("static const double {}[] = {{{}}}; ", key, fmt::join(value, ", "));
      text += fmt::format(".{0} = {0}, ", key);
    }
  });
  const std::string_view kind = name(spec.schedule.kind);
  const std::string_view family = name(spec.schedule.family());
  return fmt::format(
      R"({}static const ropecheck_spec kSpec = {{sizeof kSpec, {}.schedule = "{}", .variant = "{}"}};)",
      lists, text, family, kind.substr(std::min(family.size() + 1, kind.size())));
}

std::string c_declaration(const Declaration& d) {
  const Declaration usual;
  std::string text = c_set("pairings", d.pairings) + c_set("dtypes", d.dtypes) +
                     fmt::format(".precision = \"{}\", ", to_string(d.precision));
  if (d.spec) text += ".spec = &kSpec, ";
  if (d.partial) text += ".partial = 1, ";
  if (d.windows != usual.windows) text += c_set("windows", d.windows);
  if (d.signs != usual.signs) text += c_set("signs", d.signs);
  if (d.axes != usual.axes) text += c_set("axes", d.axes, "AXES_");
  if (d.norm_weight == NormWeight::one_plus_w)
    text += ".norm_weight = ROPECHECK_WEIGHT_ONE_PLUS_W, ";
  if (d.norm_order == NormOrder::after) text += ".norm_order = ROPECHECK_NORM_AFTER, ";
  if (d.has_grid()) text += c_set("grid_coordinates", std::vector{d.grid_coordinates}, "GRID_");
  if (d.grid_scale != 1) text += fmt::format(".grid_scale = {}, ", d.grid_scale);
  text.pop_back();
  return d.spec ? text + "\n   with " + c_spec(*d.spec) : text;
}

Json suggestion_json(const Declaration& suggested) {
  Json json = to_json_value(suggested);
  json["precision"] = to_string(suggested.precision);
  return json;
}

}  // namespace

std::string identity_text(std::string_view target, const Identity& identity) {
  const Probe& main = identity.probes[identity.main];
  std::string text =
      fmt::format("{}{}, asked for {}, computes:\n", one_line(target),
                  identity.declared.is_emulated() ? " (emulated)" : "", describe(main.asked));
  text += measurement_text(main.measurement.value());
  text +=
      row("precision", identity.precision
                           ? to_string(*identity.precision) + ", the tightest named one that it met"
                           : "none that has a name; `ropecheck check` will say more");
  if (const auto& d = identity.suggested; d && d->norm != NormKind::none) {
    text += row("norm", fmt::format("{}, with weight {}, {} the rotation", name(d->norm),
                                    name(d->norm_weight), name(d->norm_order)));
  }
  for (const Probe& probe : identity.probes) {
    if (&probe != &main)
      text += fmt::format("asked for {}: {}\n", describe(probe.asked), answer_text(probe));
  }
  if (!identity.precision)
    return text +
           "\nNo declaration is true of it: on other data than (1, 0), it is not this rotation at "
           "any named precision.\n";
  if (!identity.suggested) {
    return text +
           "\nNo declaration that fits these probes passes. `ropecheck check` will say why.\n";
  }
  const Json suggestion = suggestion_json(*identity.suggested);
  std::string stale;
  for (const char* key :
       {"schedules", "window", "sign", "axes", "spec", "partial", "norm_weight", "norm_order"}) {
    if (to_json_value(identity.declared).contains(key) && !suggestion.contains(key))
      stale += fmt::format("remove {}, ", key);
  }
  return text +
         fmt::format("\nSet these in its declaration, {}and keep the rest.\nPython: {}\nC: {}\n",
                     stale, keywords(suggestion), c_declaration(*identity.suggested));
}

std::string identity_report(std::string_view target, const Identity& identity) {
  Json json{{"format", "ropecheck-identity"},
            {"version", kIdentityVersion},
            {"target", target},
            {"emulated", identity.declared.is_emulated()},
            {"precision", to_json_value(identity.precision)},
            {"declaration", identity.suggested ? suggestion_json(*identity.suggested) : Json()},
            {"main", identity.main}};
  for (const Probe& probe : identity.probes) {
    Json entry{{"asked", to_json_value(probe.asked)}};
    if (const auto& m = probe.measurement) {
      entry.update({{"spec", to_json_value(m->spec)},
                    {"offset", m->offset},
                    {"gain", m->gain},
                    {"frequencies", m->frequencies},
                    {"changes_at", to_json_value(m->changes_at)}});
      if (m->is_by_elimination) entry["by_elimination"] = true;
    } else {
      entry["problem"] = probe.problem;
    }
    json["probes"].push_back(entry);
  }
  return dump(json, 1) + "\n";
}

}  // namespace ropecheck
