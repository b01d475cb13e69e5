#include "reference/precision.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <vector>

namespace ropecheck {
namespace {

/// The values that a number may have.
struct Range {
  double least = 0;
  double most = 0;
};

constexpr std::array<NamedPrecision, 6> kNamedPrecisions{{
    {"strict",
     "error independent of position; f32 arithmetic (f64 for f64 data)",
     {.angles = AngleType::exact, .table = WorkType::wide, .arithmetic = WorkType::wide}},
    {"f64",
     "angles, table and arithmetic in f64",
     {.angles = AngleType::f64, .table = WorkType::f64, .arithmetic = WorkType::f64}},
    {"f32",
     "angles, table and arithmetic in f32",
     {.table = WorkType::f32, .arithmetic = WorkType::f32}},
    {"framework", "f32 angles; table and arithmetic in the data's type (the default)", {}},
    {"fast-math",
     "framework with GPU intrinsics and flush-to-zero; a model beyond |angle| = pi",
     {.intrinsics = true, .flush = true}},
    {"metal",
     "fast-math with the coarser cos and sin that Metal's fast math allows",
     {.intrinsics = true, .flush = true, .trig_error = 0x1p-13}},
}};

template <class P, class Visitor>
void visit_fields(P& precision, Visitor&& visit) {
  visit("angles", precision.angles);
  visit("recipe", precision.recipe);
  visit("trig_ulps", precision.trig_ulps, Range{0.5, 16384});
  visit("table", precision.table);
  visit("arithmetic", precision.arithmetic);
  visit("intrinsics", precision.intrinsics);
  visit("flush", precision.flush);
  visit("trig_error", precision.trig_error, Range{0, 0x1p-7});
  visit("pow_ulps", precision.pow_ulps, Range{0, 8192});
  visit("wrapped", precision.wrapped);
  visit("shifted", precision.shifted);
  visit("recurrence", precision.recurrence, Range{0, 4096});
  visit("norm", precision.norm);
}

template <Named Enum>
void read_value(std::string_view field, std::string_view text, Enum& value) {
  value = parse_name<Enum>(text, field);
}

void read_value(std::string_view field, std::string_view text, bool& value) {
  if (text != "true" && text != "false") throw_unknown(field, text, name_list("true", "false"));
  value = text == "true";
}

void read_value(std::string_view field, std::string_view text, double& value, Range range) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !(value >= range.least && value <= range.most)) {
    throw InputError(fmt::format("{} is '{}'; it must be a number from {} to {}", field, text,
                                 range.least, range.most));
  }
}

void set_field(Precision& precision, std::string_view field, std::string_view text) {
  std::vector<std::string_view> fields;
  visit_fields(precision, [&](std::string_view key, auto& value, auto... range) {
    fields.push_back(key);
    if (key == field) read_value(key, text, value, range...);
  });
  if (std::ranges::count(fields, field) == 0) throw_unknown("precision field", field, fields);
}

Precision find_named(std::string_view text) {
  std::vector<std::string_view> known;
  for (const NamedPrecision& named : kNamedPrecisions) {
    if (named.name == text) return named.precision;
    known.push_back(named.name);
  }
  throw_unknown("precision", text, known);
}

std::vector<std::string> assignments(const Precision& precision) {
  std::vector<std::string> result;
  visit_fields(precision, [&](std::string_view key, auto value, auto... /*range*/) {
    if constexpr (Named<decltype(value)>) {
      result.push_back(fmt::format(",{}={}", key, name(value)));
    } else {
      result.push_back(fmt::format(",{}={}", key, value));
    }
  });
  return result;
}

}  // namespace

DType resolve(WorkType type, DType data) {
  if (type == WorkType::wide) return data == DType::f64 ? DType::f64 : DType::f32;
  if (type == WorkType::data) return data == DType::f64 ? DType::f32 : data;
  return parse_name<DType>(name(type), "type");
}

std::span<const NamedPrecision> named_precisions() { return kNamedPrecisions; }

Precision parse_precision(std::string_view text, const Precision& base) {
  std::vector<std::string> parts;
  boost::split(parts, text, [](char c) { return c == ','; });
  Precision precision = base;
  for (std::string& part : parts) {
    const std::size_t equals = part.find('=');
    const std::string key = boost::trim_copy(part.substr(0, equals));
    if (equals != std::string::npos) {
      set_field(precision, key, boost::trim_copy(part.substr(equals + 1)));
    } else if (&part == &parts.front()) {
      precision = find_named(key);
    } else {
      throw InputError(fmt::format("in precision '{}', '{}' is not field=value", text, key));
    }
  }
  return precision;
}

std::string to_string(const Precision& precision) {
  const std::vector<std::string> wanted = assignments(precision);
  std::string shortest;
  for (const NamedPrecision& named : kNamedPrecisions) {
    const std::vector<std::string> given = assignments(named.precision);
    std::string text(named.name);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i] != given[i]) text += wanted[i];
    }
    if (shortest.empty() || text.size() < shortest.size()) shortest = text;
  }
  return shortest;
}

}  // namespace ropecheck
