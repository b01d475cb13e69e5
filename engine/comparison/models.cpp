#include "engine/comparison/models.hpp"

#include <fmt/format.h>

#include "harness/cases/declaration.hpp"
#include "reference/bounds.hpp"
#include "reference/length.hpp"

namespace ropecheck {
namespace {

Index compared_positions(const Spec& a, const Spec& b) {
  Index last = -1;
  for (const Spec* spec : {&a, &b}) {
    if (spec->max_position_embeddings != 0) last = std::max(last, last_position(*spec));
  }
  return (last < 0 ? Declaration{}.max_position : last) + 1;
}

/// Two frequencies are the same if computing them in f32 could account for the difference.
std::optional<std::string> frequency_difference(const Bounds& a, const Bounds& b, Index last) {
  const auto distance = static_cast<double>(last);
  std::vector<int> differing;
  int worst = 0;
  const auto drift = [&](int i) {
    return std::fabs(std::fabs(a.form().planes[i].frequency) -
                     std::fabs(b.form().planes[i].frequency)) *
           distance;
  };
  for (int i = 0; i < a.form().spec.planes(); ++i) {
    if (drift(i) <=
        a.angle_error().from_frequency(i, distance) + b.angle_error().from_frequency(i, distance))
      continue;
    if (differing.empty() || drift(i) > drift(worst)) worst = i;
    differing.push_back(i);
  }
  if (differing.empty()) return std::nullopt;
  return fmt::format(
      "{} of {} planes turn at other frequencies; plane {} at {:.7g} against {:.7g}, which is "
      "{:.3g} rad by position {}",
      differing.size(), a.form().spec.planes(), worst, std::fabs(a.form().planes[worst].frequency),
      std::fabs(b.form().planes[worst].frequency), drift(worst), last);
}

std::vector<std::string> parameter_differences(const Spec& a, const Spec& b) {
  std::vector<std::string> lines;
  if (static_cast<float>(a.base) != static_cast<float>(b.base))
    lines.push_back(fmt::format("base {} against {}", a.base, b.base));
  if (a.schedule.kind != b.schedule.kind) {
    lines.push_back(
        fmt::format("schedule {} against {}", name(a.schedule.kind), name(b.schedule.kind)));
    return lines;
  }
  visit_parameters([&]<class T>(std::string_view key, T Schedule::*member) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (static_cast<float>(a.schedule.*member) != static_cast<float>(b.schedule.*member) &&
          key != "attention_factor")
        lines.push_back(
            fmt::format("{} {} against {}", key, a.schedule.*member, b.schedule.*member));
    }
  });
  return lines;
}

/// In short calls, on each side of every threshold, and in the longest call.
std::vector<std::string> spectrum_differences(const Spec& a, const Spec& b, Index positions) {
  std::vector<Length> lengths{positions};
  if (depends_on_length(a.schedule.kind) || depends_on_length(b.schedule.kind)) {
    for (const Spec* spec : {&a, &b}) {
      for (const Length length : thresholds(*spec))
        lengths.insert(lengths.end(), {length, length + 1});
    }
  }
  std::erase_if(lengths, [=](Length length) { return length > positions; });
  std::ranges::sort(lengths);
  const Precision in_f32 = parse_precision("f32,recipe=pow");
  for (const Length length : lengths) {
    const Bounds first(Oracle(a, length), in_f32, DType::f32);
    const Bounds second(Oracle(b, length), in_f32, DType::f32);
    const std::string when =
        lengths.size() > 1 ? fmt::format("in a call of {} positions, ", length) : "";
    std::vector<std::string> lines;
    if (const auto found = frequency_difference(first, second, std::max<Length>(length - 1, 1))) {
      lines = parameter_differences(a, b);
      lines.push_back(when + *found);
    }
    const auto gains = std::pair<double, double>(first.form().gain, second.form().gain);
    if (std::fabs(gains.first / gains.second - 1) > 0x1p-21)
      lines.push_back(fmt::format("{}gain {:.7g} against {:.7g}", when, gains.first, gains.second));
    if (!lines.empty()) return lines;
  }
  return {};
}

void compare_layers(const Layer& a, const Layer& b, bool may_be_permuted, const std::string& type,
                    Comparison& comparison) {
  const std::string prefix = type.empty() ? "" : type + " layers: ";
  compare_arrangements(a.spec, b.spec, may_be_permuted, prefix, comparison);
  if (a.grid.has_grid() && b.grid.has_grid() && a.grid != b.grid)
    comparison.differences.push_back(
        fmt::format("{}{} against {}", prefix, describe(a.grid), describe(b.grid)));
  const Index positions = compared_positions(a.spec, b.spec);
  comparison.positions = std::max(comparison.positions, positions);
  const auto lines = a.spec.planes() == b.spec.planes()
                         ? spectrum_differences(a.spec, b.spec, positions)
                         : parameter_differences(a.spec, b.spec);
  for (const std::string& line : lines) comparison.differences.push_back(prefix + line);
  const auto contexts = std::pair(a.spec.max_position_embeddings, b.spec.max_position_embeddings);
  if (contexts.first != contexts.second && contexts.first * contexts.second != 0)
    Comparison::add(comparison.notes,
                    fmt::format("a context of {} against {}", contexts.first, contexts.second));
}

bool has_a_layer_without_rope(const LayerOrder& order) {
  return std::ranges::any_of(index_range(0, order.count),
                             [&](Index i) { return !order.has_rope(i); });
}

void compare_layer_orders(const Model& first, const Model& second, Comparison& comparison) {
  const Index count = std::min(first.order.count, second.order.count);
  if (count == 0 &&
      (has_a_layer_without_rope(first.order) || has_a_layer_without_rope(second.order)))
    comparison.notes.emplace_back("which layers rotate is not compared, as only one file says");
  std::vector<Index> only_in_first;
  std::vector<Index> only_in_second;
  std::vector<Index> of_other_types;
  for (Index i = 0; i < count; ++i) {
    const bool rotates = first.order.has_rope(i);
    if (rotates != second.order.has_rope(i)) {
      (rotates ? only_in_first : only_in_second).push_back(i);
    } else if (rotates && first.layers.size() > 1 && second.layers.size() > 1) {
      const auto types = std::pair(first.order.type_of(i), second.order.type_of(i));
      if (!types.first.empty() && !types.second.empty() && types.first != types.second)
        of_other_types.push_back(i);
    }
  }
  add_layer_difference("only the first rotates", only_in_first, comparison);
  add_layer_difference("only the second rotates", only_in_second, comparison);
  add_layer_difference("another type's rotation is in", of_other_types, comparison);
}

}  // namespace

void add_layer_difference(std::string_view what, std::span<const Index> layers,
                          Comparison& comparison) {
  constexpr std::size_t kMostListed = 12;
  if (layers.empty()) return;
  comparison.differences.push_back(
      fmt::format("{} layer{} {}{}", what, layers.size() > 1 ? "s" : "",
                  fmt::join(layers.first(std::min(layers.size(), kMostListed)), ", "),
                  layers.size() > kMostListed ? ", ..." : ""));
}

void compare_arrangements(const Spec& a, const Spec& b, bool may_be_permuted,
                          const std::string& prefix, Comparison& comparison) {
  const auto expect_same = [&](std::string_view what, const auto& first, const auto& second) {
    if (first != second)
      Comparison::add(comparison.differences,
                      fmt::format("{}{} {} against {}", prefix, what, first, second));
    return first == second;
  };
  expect_same("head_dim", a.head_dim, b.head_dim);
  const bool is_as_wide = expect_same("rotary_dim", a.rotary_dim, b.rotary_dim);
  if (a.rotary_dim < a.head_dim && b.rotary_dim < b.head_dim)
    expect_same("window", name(a.window), name(b.window));
  expect_same("sign", name(a.sign), name(b.sign));
  if (is_as_wide && axis_map(a) != axis_map(b) && expect_same("axes", name(a.axes), name(b.axes)))
    comparison.differences.push_back(prefix + "the planes are shared otherwise among the axes");
  if (a.pairing == b.pairing) return;
  // Scores do not depend on the order in which q's and k's results are written.
  const bool reads_alike = input_pairing(a.pairing) == input_pairing(b.pairing);
  if (!reads_alike && !may_be_permuted) {
    expect_same("pairing", name(a.pairing), name(b.pairing));
    return;
  }
  Comparison::add(
      comparison.notes,
      fmt::format("pairing {} against {} is right, {}", name(a.pairing), name(b.pairing),
                  reads_alike
                      ? "as q and k are reordered alike"
                      : "as the converter permutes the weights of q and k; those are not read"));
}

Comparison compare(const Model& first, const Model& second) {
  Comparison comparison;
  for (const Model* model : {&first, &second}) {
    for (const std::string& guess : model->guesses) Comparison::add(comparison.guesses, guess);
  }
  // Two converted files have both been permuted, or neither.
  const bool may_be_permuted = first.may_be_permuted != second.may_be_permuted;
  const bool is_one_uniform =
      first.layers.front().type == "default" || second.layers.front().type == "default";
  for (const Layer& a : first.layers) {
    for (const Layer& b : second.layers) {
      const std::string& type = a.type == "default" ? b.type : a.type;
      if (is_one_uniform || a.type == b.type)
        compare_layers(a, b, may_be_permuted, type == "default" ? "" : type, comparison);
    }
  }
  for (const auto& [one, other, which] :
       {std::tuple{&first, &second, "first"}, {&second, &first, "second"}}) {
    for (const Layer& layer : one->layers) {
      if (!is_one_uniform && std::ranges::count(other->layers, layer.type, &Layer::type) == 0)
        comparison.differences.push_back(
            fmt::format("only the {} has {} layers", which, layer.type));
    }
  }
  compare_layer_orders(first, second, comparison);
  return comparison;
}

}  // namespace ropecheck
