#include "properties/support/results.hpp"

#include <fmt/core.h>

#include "harness/features/feature.hpp"
#include "harness/features/paging.hpp"
#include "harness/features/scales.hpp"
#include "harness/features/sequence_padding.hpp"
#include "properties/support/expect.hpp"

namespace ropecheck {
namespace {

Tensor with_plus_zeros(Tensor tensor) {
  for (Index vector = 0; vector < tensor.shape().vectors(); ++vector) {
    for (Index channel = 0; channel < tensor.shape().channels; ++channel) {
      if (tensor.at(vector, channel) == 0) tensor.set(vector, channel, 0);
    }
  }
  return tensor;
}

/// Of attention that has more scores than this, some queries are left out.
constexpr Index kMostScores = Index{1} << 17;
/// So many at each end of a row never are.
constexpr Index kQueriesAtAnEnd = 4;

std::string_view claim_for(Product product, const Bounds& bounds) {
  if (is_cached(product)) return "the cache holds each token's key and value in its slot";
  if (product == Product::v) return "V keeps its bits";
  if (product == Product::gate) return "the gate keeps its bits";
  return bounds.keeps(Invariant::exact_input) && !bounds.keeps(Invariant::dtype)
             ? "every converted element is within its bound of the exact value"
             : "every element is within its bound of the exact value";
}

std::string tensor_name(const Declaration& d, Product product) {
  if (is_cached(product)) return fmt::format("the cached {}", name(source_of(d, product)));
  return std::string(product == Product::q && !d.takes_k() ? "y" : name(product));
}

/// Accepts a result at the limit wherever the exact one may be beyond it.
BoundedValues saturating(BoundedValues allowed, const Tensor& y, double limit) {
  for (Index i = 0; i < allowed.shape.elements(); ++i) {
    const bool is_within = std::fabs(allowed.exact[i]) + allowed.radius[i] < limit;
    if (!is_within && std::fabs(y.at(0, i)) == limit) allowed.give_up(i, 1);
  }
  return allowed;
}

}  // namespace

bool needs_result_judge(const Declaration& declaration, const Call& call) {
  return declaration.is_fused() ||
         !preserves(call,
                    {Invariant::unrotated_bits, Invariant::every_result, Invariant::exact_input});
}

Tensor ResultJudge::input_of(const Answer& answer, Product source) const {
  if (source == Product::v) return answer.v;
  if (source == Product::gate) return make_gate(spec(), answer.call);
  const Index split = answer.call.q_heads;
  return take(
      answer.x, Dimension::heads,
      source == Product::q ? index_range(0, split) : index_range(split, answer.x.shape().heads));
}

Bounds ResultJudge::bounds_of(const Answer& answer, Product product) const {
  Steps steps = steps_of(declaration(), answer.call, product);
  // The conversion comes last, and with dynamic scales it is judged apart.
  if (dynamic_scaling(declaration(), answer.call, product)) steps.pop_back();
  if (deviation_.steps) deviation_.steps(steps, product);
  return expectations_.bounds(answer.output.length, answer.call.dtype, std::move(steps));
}

std::vector<Index> ResultJudge::positions_of(const Call& call, Product product) const {
  std::vector<Index> positions =
      call.positions_after(sequences_.empty() ? 0 : sequences_.front().tokens());
  for (Index i = 0; i < std::ssize(positions) && deviation_.position; ++i)
    positions[i] = deviation_.position(product, positions[i], i % call.tokens);
  return positions;
}

void ResultJudge::settle(const Judgement& judgement, Index elements, std::string_view claim,
                         const std::function<std::string(const JudgedElement&)>& place) {
  coverage_.compared += elements - judgement.unverified;
  coverage_.unverified += judgement.unverified;
  const bool sized = std::isfinite(judgement.worst_ratio);
  if (sized) coverage_.worst_ratio = std::max(coverage_.worst_ratio, judgement.worst_ratio);
  if (judgement.passed()) return;
  const JudgedElement& worst = judgement.worst;
  throw Violation{{sized ? FailureKind::value : FailureKind::nonfinite, std::string(claim),
                   fmt::format("{} = {}", place(worst),
                               comparison_text(worst.actual, "exact", worst.exact, worst.bound,
                                               judgement.worst_ratio)),
                   sized ? judgement.worst_ratio : 0}};
}

void ResultJudge::expect_values(const Answer& answer, Product product, const Tensor& x,
                                const Tensor& y, const Tensor& scales) {
  const Product source = source_of(declaration(), product);
  const bool rotates = is_rotated(declaration(), product) || source == deviation_.rotated_too;
  const Bounds bounds = bounds_of(answer, product);
  const Shape shape = x.shape();
  const std::vector<Index> positions = positions_of(answer.call, product);
  const JudgedCall asked{positions, source == Product::k ? shape.heads : 0};
  const std::string tensor = tensor_name(declaration(), product);
  const auto place = [&](const JudgedElement& element) {
    const Index channel =
        rotates ? channel_under(spec(), element.channel, bounds.effect().writes) : element.channel;
    const std::string at =
        is_cached(product)
            ? fmt::format("in slot {}, ",
                          slots_of(declaration(), answer.call)[element.vector / shape.heads])
            : "";
    const JudgedElement placed = located({1, element}, bounds.form(), shape, asked).worst;
    return (rotates ? fmt::format("at {}, ", position_text(bounds.form(), placed)) : "") + at +
           tensor + index_text(shape, element.vector, channel);
  };
  const std::string_view claim = claim_for(product, bounds);
  const auto allowed = [&] {
    return rotates ? results_for(bounds, x, asked) : results_for_unrotated(bounds, x);
  };

  if (auto scaling = dynamic_scaling(declaration(), answer.call, product)) {
    scaling->magnitude = deviation_.magnitude;
    const ScaledJudgement scaled = judge_scaled(bounds, allowed(), *scaling, y, scales);
    if (!scaled.scales.passed()) {
      throw Violation{{FailureKind::value, "a dynamic scale follows from its group's largest value",
                       wrong_scale_text(tensor, shape, *scaling, scaled.scales.worst)}};
    }
    return settle(scaled.values, shape.elements(),
                  "value × scale is within its bound of the exact value",
                  [&](const JudgedElement& element) { return place(element) + " × its scale"; });
  }
  if (deviation_.saturation != 0 && size_of(y.dtype()) == 1) {
    return settle(judge_within(bounds, saturating(allowed(), y, deviation_.saturation), y),
                  shape.elements(), claim, place);
  }

  const Channels copied = rotates ? spec().unrotated() : Channels{0, spec().head_dim};
  const bool keeps_bits = bounds.keeps(Invariant::unrotated_bits);
  if (rotates || !keeps_bits) {
    settle(rotates ? judge(bounds, x, y, asked) : judge_within(bounds, allowed(), y),
           shape.vectors() * (keeps_bits ? spec().rotary_dim : spec().head_dim), claim, place);
  }
  if (!keeps_bits) return;
  const std::string_view kept = rotates ? "unrotated channels keep their bits" : claim;
  // A gradient may change the sign of a zero.
  if (declaration().autograd && answer.call.inverse)
    return expect_bits(coverage_, with_plus_zeros(y), with_plus_zeros(x), copied, tensor, kept);
  expect_bits(coverage_, y, x, copied, tensor, kept);
}

Tensor ResultJudge::read_cache(const Answer& answer, Product product, const CacheGeometry& geometry,
                               const Tensor& memory) const {
  const std::vector<Index> slots = slots_of(declaration(), answer.call);
  if (const std::optional<Index> slot = geometry.stray_write(memory, slots)) {
    throw Violation{
        {FailureKind::bits, "the rest of the cache keeps its bits",
         *slot < 0
             ? fmt::format("{} was written between two blocks", name(product))
             : fmt::format("{} was written in slot {} of {} (block {}, at {}), which no token has",
                           name(product), *slot, geometry.slots(), *slot / geometry.block_size,
                           *slot % geometry.block_size)}};
  }
  return geometry.gather(memory, slots, answer.call.batch, answer.call.tokens);
}

Tensor ResultJudge::expect_product(const Answer& answer, Product product) {
  const SentCall sent{declaration(), spec(), answer.call};
  const auto scaling = dynamic_scaling(declaration(), answer.call, product);
  Tensor x = input_of(answer, source_of(declaration(), product));
  if (deviation_.input) deviation_.input(x, source_of(declaration(), product));
  Tensor y = answer.output[product];
  Tensor scales = scaling ? answer.output.scales.at(product) : Tensor();
  if (is_cached(product)) {
    y = read_cache(answer, product, geometry_of(sent, product), y);
    if (product == Product::k_cache) y = from_output_order(spec(), std::move(y));
    if (scaling)
      scales =
          read_cache(answer, product,
                     geometry_of_scales(sent, product, scaling->groups(spec().head_dim)), scales);
  }
  const std::vector<Index>& slots = answer.call.slots;
  for (Index token = 0; token < std::ssize(slots); ++token) {
    if (is_due(declaration(), product, slots[token])) continue;
    blank_token(x, token);
    blank_token(y, token);
  }
  for (Tensor* tensor : {&x, &y}) blank_padding(answer.call, *tensor);
  expect_values(answer, product, x, y, scales);
  return y;
}

void ResultJudge::expect_attention(const Answer& answer) {
  const Call& call = answer.call;
  const auto rotated = [&](Product source) {
    const Tensor x = input_of(answer, source);
    return results_for(bounds_of(answer, source), x,
                       {positions_of(call, source), source == Product::k ? call.k_heads : 0});
  };
  const std::vector<Index> positions = positions_of(call, Product::q);
  const BoundedValues queries = rotated(Product::q);
  const BoundedValues keys = rotated(Product::k);
  const Bounds& plain = expectations_.bounds(answer.output.length, call.dtype);
  const std::vector<Index> starts = call.boundaries();
  sequences_.resize(starts.size() - 1);

  BoundedValues allowed(answer.output.q);
  const Index of_token = call.q_heads * spec().head_dim;
  Index left_out = 0;
  for (std::size_t row = 0; row < sequences_.size(); ++row) {
    AttendedSequence& sequence = sequences_[row];
    const Index count = starts[row + 1] - starts[row];
    sequence.append(keys, answer.v, starts[row], count);
    const Index step = queries.shape.vectors() * sequence.tokens() / kMostScores + 1;
    for (Index i = 0; i < count; ++i) {
      const Index token = starts[row] + i;
      if (i % step != 0 && std::min(i, count - 1 - i) >= kQueriesAtAnEnd) {
        allowed.give_up(token * of_token, of_token);
        left_out += of_token;
        continue;
      }
      for (Index head = 0; head < call.q_heads; ++head)
        sequence.attend(queries, token * call.q_heads + head, sequence.tokens() - count + i + 1,
                        plain.types(), allowed);
    }
  }
  Judgement judgement = judge_within(plain, allowed, answer.output.q);
  judgement.unverified -= left_out;
  // A single key gets all the weight, whatever its score.
  const bool shows_scores =
      std::ranges::any_of(sequences_, [](const auto& each) { return each.tokens() > 1; });
  settle(judgement, shows_scores ? allowed.shape.elements() - left_out : judgement.unverified,
         "attention weighs each key as its distance from the query predicts",
         [&](const JudgedElement& element) {
           return fmt::format("for the query at position {}, the weight in y{}",
                              positions[element.vector / call.q_heads],
                              index_text(allowed.shape, element.vector, element.channel));
         });
}

ProductResults ResultJudge::expect(const Call& call, const Tensor& x, const Tensor& v,
                                   const Output& output) {
  const Answer answer{call, x, v, output};
  expectations_.follow_spacing_of(call);
  if (call.operation == Operation::rotate) sequences_.clear();
  if (call.operation == Operation::truncate) {
    for (AttendedSequence& sequence : sequences_) sequence.truncate(call.keep);
  }
  if (!call.carries_data()) return {};
  if (declaration().attends()) {
    expect_attention(answer);
    return {{Product::q, output.q}};
  }
  ProductResults results;
  for (const Product product :
       {Product::v, Product::gate, Product::q, Product::k, Product::k_cache, Product::v_cache}) {
    if (gives(declaration(), product) && !deviation_.unjudged.contains(product))
      results[product] = expect_product(answer, product);
  }
  return results;
}

}  // namespace ropecheck
