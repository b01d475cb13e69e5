// `reference` and `assert_close` of the Python package.
#include <algorithm>
#include <cmath>

#include "harness/cases/schema.hpp"
#include "python/exported.hpp"
#include "python/message.hpp"
#include "reference/attention.hpp"
#include "reference/dynamic_scales.hpp"
#include "reference/element_text.hpp"
#include "reference/enclosure.hpp"
#include "reference/grid.hpp"
#include "reference/judge.hpp"
#include "reference/length.hpp"
#include "reference/steps/conversion.hpp"
#include "reference/steps/given_norm.hpp"
#include "reference/steps/inverse.hpp"

using namespace ropecheck;

/// Dense [batch, tokens, heads, head_dim], with positions as [axes, batch, tokens].
struct NativeCall {
  const char* spec;  ///< JSON, as all specs are here.
  bool keys;
  bool inverse;
  const char* dtype;
  const char* output_dtype;
  double output_scale;
  Index batch;
  Index tokens;
  Index heads;
  const Index* positions;
  const void* x;
  void* y;
  const char* norm;     ///< A GivenNorm, or null.
  const float* scales;  ///< Dynamic ones, as [batch, tokens, heads, groups]; or null.
  Index scale_group;
  bool scale_power_of_two;
  double scale_floor;
  const char* spacing;  ///< A Spacing, or null.
};

struct NativeVerdict {
  const char* violation;
  Index verified_elements;
  Index unresolved_tokens;
  const char* why_no_turn_shows;
  Index unverified_elements;
  /// Of attention: whether a kernel would pass that rotates nothing, or its queries one position
  /// late.
  bool hides_the_rotation;
  bool hides_a_slip;
};

namespace {

Tensor tensor_of(const NativeCall& call, const Spec& spec, const char* dtype, const void* data) {
  Tensor tensor(parse_name<DType>(dtype, "dtype"),
                {call.batch, call.tokens, call.heads, spec.head_dim});
  std::copy_n(static_cast<const std::byte*>(data),
              tensor.shape().elements() * size_of(tensor.dtype()), tensor.data());
  return tensor;
}

Steps steps_for(const NativeCall& call, const Spec& spec) {
  Steps steps;
  if (call.norm != nullptr) {
    steps.push_back(std::make_shared<NormStep>(checked_norm(
        decode<GivenNorm>(call.norm), spec, {call.batch, call.tokens, call.heads, spec.head_dim},
        parse_name<DType>(call.dtype, "dtype"))));
  }
  if (call.inverse) steps.push_back(std::make_shared<InverseStep>());
  if (call.scales != nullptr) return steps;
  if (std::string_view(call.output_dtype) != call.dtype || call.output_scale != 1) {
    steps.push_back(std::make_shared<ConversionStep>(
        Conversion{parse_name<DType>(call.output_dtype, "dtype"), call.output_scale}));
  }
  return steps;
}

std::span<const Index> positions_of(const NativeCall& call, const Spec& spec) {
  const std::span positions(call.positions, spec.axis_count() * call.batch * call.tokens);
  if (call.spacing != nullptr) require_continuous(spec);
  const Index reach = call.spacing != nullptr ? kSpacedPositionLimit : position_reach(spec);
  for (const Index position : positions) {
    if (position < -reach || position > reach) {
      throw InputError(fmt::format("position {} is beyond ±{}", position,
                                   reach == kPositionLimit ? "2^31" : std::to_string(reach)));
    }
  }
  return positions;
}

const char* violation_text(const JudgedElement& element, double ratio, const NormalForm& form,
                           Pairing written, Shape shape) {
  return kept(fmt::format(
      "at {}, y{} = {}", position_text(form, element),
      index_text(shape, element.vector, channel_under(form.spec, element.channel, written)),
      comparison_text(element.actual, "exact", element.exact, element.bound, ratio)));
}

/// q or k on its way through a kernel, with its planes where the spec reads them.
struct GivenTensor {
  GivenTensor(const NativeCall& call, const Precision& precision, std::optional<Index> length = {})
      : spec(decode<Spec>(call.spec)),
        asked{positions_of(call, spec), call.keys ? call.heads : 0},
        bounds(Oracle(spec, length.value_or(length_of(asked.positions)))
                   .spaced(call.spacing != nullptr ? decode<Spacing>(call.spacing) : Spacing{}),
               precision, parse_name<DType>(call.dtype, "dtype"), {}, steps_for(call, spec)),
        x(with_pairing(spec, tensor_of(call, spec, call.dtype, call.x), bounds.effect().reads,
                       spec.pairing)) {}

  NativeVerdict verdict_on(const Judgement& judgement, Index compared, Pairing written) const {
    NativeVerdict verdict{nullptr, compared - judgement.unverified, 0,
                          why_no_turn_shows(bounds.form(), x, asked.positions).data(),
                          judgement.unverified};
    for (Index i = 0; i < std::ssize(asked.positions); ++i) {
      const auto axis = static_cast<int>(i / x.shape().all_tokens());
      verdict.unresolved_tokens += bounds.resolves(asked.positions[i], axis) ? 0 : 1;
    }
    if (!judgement.passed()) {
      verdict.violation = violation_text(located(judgement, bounds.form(), x.shape(), asked).worst,
                                         judgement.worst_ratio, bounds.form(), written, x.shape());
    }
    return verdict;
  }

  Spec spec;
  JudgedCall asked;
  Bounds bounds;
  Tensor x;
};

void write_result(const Tensor& y, const NativeCall& call) {
  std::copy_n(y.data(), y.shape().elements() * sizeof(double), static_cast<std::byte*>(call.y));
}

NativeVerdict judge_dynamic(const NativeCall& call, const GivenTensor& given, const Tensor& y) {
  const DynamicScaling rule{call.scale_group, call.scale_power_of_two, call.scale_floor};
  Tensor scales(DType::f32,
                {call.batch, call.tokens, call.heads, rule.groups(given.spec.head_dim)});
  for (Index i = 0; i < scales.shape().elements(); ++i) scales.set(0, i, call.scales[i]);
  const ScaledJudgement scaled =
      judge_scaled(given.bounds, results_for(given.bounds, given.x, given.asked), rule, y, scales);
  NativeVerdict verdict = given.verdict_on(scaled.values, y.shape().elements(), given.spec.pairing);
  if (!scaled.scales.passed())
    verdict.violation = kept(wrong_scale_text("y", y.shape(), rule, scaled.scales.worst));
  return verdict;
}

/// The queries are the last tokens of each row.
BoundedValues attention_of(const GivenTensor& q, const GivenTensor& k, const Tensor& v,
                           const std::function<Index(Index position, Side)>& used) {
  const auto rotated = [&](const GivenTensor& given, Side side) {
    std::vector<Index> positions;
    for (const Index position : given.asked.positions) positions.push_back(used(position, side));
    return results_for(given.bounds, given.x, {positions, given.asked.key_heads});
  };
  const BoundedValues queries = rotated(q, Side::query);
  const BoundedValues keys = rotated(k, Side::key);
  const auto [batch, tokens, heads, channels] = queries.shape;
  BoundedValues results(q.x);
  for (Index row = 0; row < batch; ++row) {
    AttendedSequence sequence;
    sequence.append(keys, v, row * keys.shape.tokens, keys.shape.tokens);
    for (Index i = 0; i < tokens * heads; ++i)
      sequence.attend(queries, row * tokens * heads + i, sequence.tokens() - tokens + i / heads + 1,
                      q.bounds.types(), results);
  }
  return results;
}

}  // namespace

EXPORTED const char* ropecheck_as_positions(const double* coordinates, Index count,
                                            Index* positions, double* step) {
  return message_from([&] {
    const SpacedPositions spaced = as_positions(std::span(coordinates, count));
    std::ranges::copy(spaced.positions, positions);
    *step = spaced.step;
  });
}

/// `positions` is [axes, tokens].
EXPORTED const char* ropecheck_grid_positions(const char* convention_json, const char* grid_json,
                                              Index axes, Index tokens, Index* positions,
                                              const char** spacing) {
  return message_from([&] {
    const auto convention = decode<GridConvention>(convention_json);
    const auto grid = decode<Grid>(grid_json);
    require(convention.has_grid(), "a grid needs coordinates");
    validate(convention);
    for (const auto& problem : {grid_malformation(grid), grid_misfit(convention, grid)})
      require(!problem, problem.value_or(""));
    if (std::ssize(grid.sides) != axes || tokens_of(convention, grid) != tokens) {
      throw InputError(fmt::format(
          "the grid has {} sides and {} tokens; the spec has {} axes, and a row of x {} tokens",
          grid.sides.size(), tokens_of(convention, grid), axes, tokens));
    }
    std::ranges::copy(grid_positions(convention, grid), positions);
    *spacing = kept(dump(to_json_value(grid_spacing(convention, grid))));
  });
}

/// Writes f64 to `call->y`.
EXPORTED const char* ropecheck_rotate(const NativeCall* call) {
  return message_from([&] {
    const GivenTensor given(*call, parse_precision("f64"));
    const Tensor y =
        call->norm != nullptr
            ? exact_values(results_for(given.bounds, given.x, given.asked))
            : given.bounds.oracle().rotate(given.x, given.asked.positions, Oracle::Gain::applied,
                                           call->keys ? Side::key : Side::query);
    write_result(to_output_order(given.spec, y), *call);
  });
}

EXPORTED const char* ropecheck_judge(const NativeCall* call, const char* precision,
                                     NativeVerdict* verdict) {
  return message_from([&] {
    const GivenTensor given(*call, parse_precision(precision));
    const auto& [spec, asked, bounds, x] = given;
    const Pairing written = bounds.effect().writes;
    const Tensor y = with_pairing(spec, tensor_of(*call, spec, call->output_dtype, call->y),
                                  written, spec.pairing);
    if (call->scales != nullptr) {
      require(written == spec.pairing,
              "dynamic scales need a pairing that leaves each plane in its channels");
      *verdict = judge_dynamic(*call, given, y);
      return;
    }
    const bool keeps_bits = bounds.keeps(Invariant::unrotated_bits);
    Judgement judgement = judge(bounds, x, y, asked);
    if (const auto changed = find_changed_unrotated(spec, x, y);
        changed && keeps_bits && judgement.passed())
      judgement = {std::numeric_limits<double>::infinity(), *changed};
    *verdict = given.verdict_on(
        judgement, x.shape().vectors() * (keeps_bits ? spec.rotary_dim : spec.head_dim), written);
  });
}

/// Judges `queries->y`. Without a precision, it writes the exact result there in f64.
EXPORTED const char* ropecheck_attend(const NativeCall* queries, const NativeCall* keys,
                                      const void* values, const char* precision,
                                      NativeVerdict* verdict) {
  return message_from([&] {
    const GivenTensor k(*keys, parse_precision(precision != nullptr ? precision : "f64"));
    const GivenTensor q(*queries, parse_precision(precision != nullptr ? precision : "f64"),
                        length_of(k.asked.positions));
    const Tensor v = tensor_of(*keys, k.spec, keys->dtype, values);
    const BoundedValues results =
        attention_of(q, k, v, [](Index position, Side) { return position; });
    if (precision == nullptr) return write_result(exact_values(results), *queries);
    const auto judged = [&](const Tensor& y) { return judge_within(q.bounds, results, y); };
    const Tensor y = tensor_of(*queries, q.spec, queries->dtype, queries->y);
    *verdict = q.verdict_on(judged(y), y.shape().elements(), q.spec.pairing);
    if (verdict->violation != nullptr) return;
    // A mean over many keys is small, and its bound is not.
    const auto would_pass = [&](Index (*used)(Index, Side)) {
      return judged(exact_values(attention_of(q, k, v, used))).passed();
    };
    verdict->hides_the_rotation = would_pass([](Index, Side) { return Index{0}; });
    verdict->hides_a_slip = would_pass(
        [](Index position, Side side) { return position + (side == Side::query ? 1 : 0); });
  });
}
