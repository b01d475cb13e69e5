#include "engine/audit/layer_judge.hpp"

#include <fmt/core.h>

#include <complex>
#include <numbers>

#include "reference/element_text.hpp"

namespace ropecheck::audit {
namespace {

const Tensor& part_of(const AttentionInputs& inputs, LayerPart part) {
  return part == LayerPart::q ? inputs.q : (part == LayerPart::v ? inputs.v : inputs.k);
}

std::string_view claim_of(LayerPart part, bool has_rope) {
  if (part == LayerPart::v) return "V is not rotated";
  if (!has_rope) return "a layer without RoPE rotates nothing";
  return part == LayerPart::stored_keys ? "a stored key keeps its rotation"
                                        : "q and k are rotated to their tokens' positions";
}

/// From the slowest plane to the fastest, each refines the estimate and settles the next one's
/// number of turns.
double unwrapped_position(const NormalForm& form, const Tensor& x, const Tensor& y, double start) {
  std::vector<Plane> planes = form.planes;
  std::ranges::sort(planes, {}, [](const Plane& plane) { return std::fabs(plane.frequency); });
  double position = start;
  double weights = 0;
  for (const Plane& plane : planes) {
    std::complex<double> turn;
    for (Index head = 0; head < x.shape().heads; ++head) {
      turn += std::complex(y.at(head, plane.first), y.at(head, plane.second)) *
              std::complex(x.at(head, plane.first), -x.at(head, plane.second));
    }
    if (plane.frequency == 0 || !std::isnormal(std::abs(turn))) continue;
    const double miss =
        std::remainder(std::arg(turn) - position * plane.frequency, 2 * std::numbers::pi);
    weights += plane.frequency * plane.frequency;
    position += miss * plane.frequency / weights;
  }
  return position;
}

}  // namespace

const Bounds& BoundsCache::get(const Spec& spec, Length length, const WatchedLayer& layer,
                               bool by_pow) {
  const DType dtype = layer.unrotated.q.dtype();
  const std::tuple key{spec, settled_length(spec, length), dtype, layer.shows_gain, by_pow};
  if (const auto found = all_.find(key); found != all_.end()) return found->second;
  const Oracle oracle(spec, length);
  const Precision precision = by_pow ? parse_precision("recipe=pow", precision_) : precision_;
  return all_
      .emplace(key, Bounds(layer.shows_gain ? oracle : oracle.without_gain(), precision, dtype))
      .first->second;
}

LayerJudge::LayerJudge(const JudgedLayer& layer, const Scenario& scenario,
                       const std::vector<AttentionInputs>& inputs, BoundsCache& bounds)
    : layer_(layer),
      scenario_(scenario),
      calls_(scenario.calls()),
      inputs_(inputs),
      bounds_(bounds) {
  std::map<Index, Index> shifts;
  for (const Token& token : layer.spec ? tokens_of(0, LayerPart::q) : std::vector<Token>{}) {
    const Index sequence = scenario.sequence_of(token.row, token.slot);
    if (shifts.contains(sequence)) continue;
    shifts[sequence] = measure(0, LayerPart::q, token).value_or(expected(token)) - expected(token);
  }
  shifts_ = std::move(shifts);
}

Index LayerJudge::shift_of(const Token& token) const {
  return shifts_.empty() ? 0 : shifts_.at(scenario_.sequence_of(token.row, token.slot));
}

Index LayerJudge::expected(const Token& token) const {
  return scenario_.position_of(token.row, token.slot) + shift_of(token);
}

std::vector<Token> LayerJudge::tokens_of(std::size_t call, LayerPart part) const {
  const ModelCall& made = calls_.at(call);
  const Index entries = part_of(inputs_.at(call), part).shape().tokens;
  // A tensor with too few entries has the last tokens, and one with too many has unfilled ones.
  const Index slot_of_first = std::max<Index>(made.end_slot() - entries, 0);
  const Index begin =
      part == LayerPart::q || part == LayerPart::k ? made.first_slot : slot_of_first;
  const Index end = part == LayerPart::stored_keys ? made.first_slot : made.end_slot();
  std::vector<Token> tokens;
  for (Index row = 0; row < scenario_.rows(); ++row) {
    for (Index slot = std::max(begin, scenario_.padding_of(row)); slot < end; ++slot)
      tokens.push_back({row, slot, slot - slot_of_first});
  }
  return tokens;
}

ChannelOrder LayerJudge::order_of(LayerPart part) const {
  if (part == LayerPart::v) return {};
  return part == LayerPart::q ? layer_.q_order : layer_.k_order;
}

Length LayerJudge::length_of(std::size_t call) const {
  Length length = 0;
  for (const Token& token : tokens_of(call, LayerPart::q))
    length = std::max(length, expected(token) + 1);
  return length;
}

std::pair<Tensor, Tensor> LayerJudge::values_of(std::size_t call, LayerPart part,
                                                const std::vector<Token>& tokens) const {
  const Tensor& one = part_of(layer_.watched.unrotated, part);
  const Tensor& all = part_of(inputs_.at(call), part);
  const auto [rows, entries, heads, channels] = all.shape();
  TensorBuilder y(all.dtype(), {1, std::ssize(tokens), heads, channels});
  for (const Token& token : tokens)
    y.append(all.data((token.row * entries + token.entry) * heads),
             heads * channels * size_of(all.dtype()));
  const auto as_projected = [&](Tensor x) {
    return order_of(part).as_projected(layer_.spec.value_or(Spec{}), std::move(x));
  };
  return {take(as_projected(one), Dimension::tokens, std::vector<Index>(tokens.size())),
          as_projected(y.finish())};
}

/// With no bounds, every value must be as it was.
Judgement LayerJudge::judged(std::size_t call, LayerPart part, const std::vector<Token>& tokens,
                             const Placement& placement, const Bounds* bounds) const {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  auto [x, y] = values_of(call, part, tokens);
  Spec unrotated{.head_dim = static_cast<int>(x.shape().channels), .rotary_dim = 0};
  Judgement judgement;
  if (bounds != nullptr) {
    unrotated = bounds->form().spec;
    std::vector<Index> positions(tokens.size());
    std::ranges::transform(tokens, positions.begin(), placement);
    const JudgedCall asked{positions, part == LayerPart::q ? 0 : x.shape().heads};
    judgement = ropecheck::judge(*bounds, x, y, asked);
  }
  if (const auto changed = find_changed_unrotated(unrotated, x, y); changed && judgement.passed())
    return {kInfinity, *changed};
  return judgement;
}

bool LayerJudge::fits(std::size_t call, LayerPart part, const std::vector<Token>& tokens,
                      const Placement& placement, const std::optional<Spec>& spec) const {
  const Spec& used = spec ? *spec : layer_.spec.value();
  if (part_of(inputs_.at(call), part).shape().channels != used.head_dim) return false;
  const Bounds& bounds = bounds_.get(used, length_of(call), layer_.watched);
  return judged(call, part, tokens, placement, &bounds).passed();
}

bool LayerJudge::fits_length(std::size_t call, LayerPart part, Length length) const {
  return judged(call, part, tokens_of(call, part), std::bind_front(&LayerJudge::expected, this),
                &bounds_.get(layer_.spec.value(), length, layer_.watched))
      .passed();
}

std::optional<Index> LayerJudge::measure(std::size_t call, LayerPart part,
                                         const Token& token) const {
  const auto is_at = [&](Index position) {
    return fits(call, part, {token}, [=](const Token&) { return position; });
  };
  if (is_at(expected(token))) return expected(token);
  const Bounds& bounds = bounds_.get(layer_.spec.value(), length_of(call), layer_.watched);
  const auto [x, y] = values_of(call, part, {token});
  for (const Index start : {expected(token), Index{0}}) {
    const double found = unwrapped_position(bounds.form(), x, y, static_cast<double>(start));
    // Where the bound is loose, any result would seem to be at some position.
    if (std::fabs(found) < 0x1p24 && bounds.resolves(std::llround(found)) &&
        is_at(std::llround(found)))
      return std::llround(found);
  }
  return std::nullopt;
}

std::optional<Mistake> LayerJudge::judge_part(std::size_t call, LayerPart part,
                                              const std::vector<Token>& tokens, Length length,
                                              Coverage& coverage) const {
  const Bounds* bounds = layer_.spec && part != LayerPart::v
                             ? &bounds_.get(*layer_.spec, length, layer_.watched)
                             : nullptr;
  const Judgement judgement =
      judged(call, part, tokens, std::bind_front(&LayerJudge::expected, this), bounds);
  const Shape shape = part_of(inputs_.at(call), part).shape();
  coverage.compared += std::ssize(tokens) * shape.heads * shape.channels - judgement.unverified;
  coverage.unverified += judgement.unverified;
  if (judgement.passed()) {
    coverage.worst_ratio = std::max(coverage.worst_ratio, judgement.worst_ratio);
    return std::nullopt;
  }
  const JudgedElement& worst = judgement.worst;
  const Token& token = tokens.at(worst.vector / shape.heads);
  const Index vector =
      (token.row * shape.tokens + token.entry) * shape.heads + worst.vector % shape.heads;
  const Index channel = layer_.spec && part != LayerPart::v
                            ? order_of(part).attended_channel(*layer_.spec, worst.channel)
                            : worst.channel;
  const std::string detail = fmt::format(
      "{}, at position {}, {}{} = {}", describe(calls_[call]), expected(token),
      name(part == LayerPart::stored_keys ? LayerPart::k : part),
      index_text(shape, vector, channel),
      comparison_text(worst.actual, "exact", worst.exact, worst.bound, judgement.worst_ratio));
  const double ratio = std::isfinite(judgement.worst_ratio) ? judgement.worst_ratio : 0;
  return Mistake{
      call,
      part,
      token,
      {FailureKind::value, std::string(claim_of(part, layer_.spec.has_value())), detail, ratio}};
}

/// Where the length changes the rotation, a cache keeps its keys as they were, or redoes them all.
std::optional<Mistake> LayerJudge::judge_stored_keys(std::size_t call,
                                                     const std::vector<Length>& written_at,
                                                     Coverage& coverage) const {
  const std::vector<Token> stored = tokens_of(call, LayerPart::stored_keys);
  std::map<Length, std::vector<Token>> by_length;
  for (const Token& token : stored)
    by_length[layer_.spec ? settled_length(*layer_.spec, written_at.at(token.slot)) : 0].push_back(
        token);
  for (const auto& [length, tokens] : by_length) {
    auto mistake = judge_part(call, LayerPart::stored_keys, tokens, length, coverage);
    if (mistake && judge_part(call, LayerPart::stored_keys, stored, length_of(call), coverage))
      return mistake;
  }
  return std::nullopt;
}

void LayerJudge::note_positions(std::size_t call, Coverage& coverage) const {
  const auto bounds = [&](bool by_pow) {
    return &bounds_.get(layer_.spec.value(), length_of(call), layer_.watched, by_pow);
  };
  const Bounds& asked = *bounds(false);
  for (const Token& token : tokens_of(call, LayerPart::q)) {
    const Index position = expected(token);
    // A result that also meets a tighter bound is told from its neighbours by that one.
    const auto placement = [=](const Token&) { return position; };
    if (asked.resolves(position) ||
        (bounds(true)->resolves(position) &&
         judged(call, LayerPart::q, {token}, placement, bounds(true)).passed())) {
      ++coverage.resolved_tokens;
      coverage.farthest_resolved = std::max(coverage.farthest_resolved, position);
    } else {
      coverage +=
          {.unresolved_tokens = 1, .nearest_unresolved = position, .nearest_too_far = position};
    }
  }
  coverage +=
      {.most_tokens = calls_[call].tokens, .most_elements = inputs_[call].q.shape().elements()};
}

std::optional<Mistake> LayerJudge::judge(Coverage& coverage) const {
  if (layer_.q_order != layer_.k_order) {
    return Mistake{
        .failure = {
            FailureKind::value, "q and k reach attention with their channels in one order",
            "the rotated channels of one were reordered otherwise than those of the other"}};
  }
  std::vector<Length> written_at;
  for (std::size_t call = 0; call < calls_.size(); ++call) {
    const Length length = length_of(call);
    written_at.resize(calls_[call].first_slot);
    written_at.resize(calls_[call].end_slot(), length);
    for (const LayerPart part : all_values<LayerPart>()) {
      auto mistake = part == LayerPart::stored_keys
                         ? judge_stored_keys(call, written_at, coverage)
                         : judge_part(call, part, tokens_of(call, part), length, coverage);
      if (mistake) return mistake;
    }
    if (layer_.spec) note_positions(call, coverage);
  }
  return std::nullopt;
}

}  // namespace ropecheck::audit
