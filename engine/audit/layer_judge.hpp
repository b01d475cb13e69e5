// Judges what one layer handed to attention in one scenario.
#pragma once

#include <functional>

#include "engine/audit/channel_order.hpp"
#include "harness/cases/coverage.hpp"
#include "reference/judge.hpp"

namespace ropecheck::audit {

struct JudgedLayer {
  const WatchedLayer& watched;
  std::string type;
  std::optional<Spec> spec;  ///< Nothing for a layer without RoPE.
  ChannelOrder q_order;
  ChannelOrder k_order;
};

/// Each rotation's bounds take a millisecond to make, and all layers share a few.
class BoundsCache {
 public:
  explicit BoundsCache(const Precision& precision) : precision_(precision) {}

  const Precision& precision() const { return precision_; }
  /// `by_pow`: for frequencies that are made as transformers makes them, whatever was asked for.
  const Bounds& get(const Spec& spec, Length length, const WatchedLayer& layer,
                    bool by_pow = false);

 private:
  Precision precision_;
  std::map<std::tuple<Spec, Length, DType, bool, bool>, Bounds> all_;
};

NAMED_ENUM(LayerPart, q, k, stored_keys, v);

struct Token {
  Index row = 0;
  Index slot = 0;
  Index entry = 0;  ///< Its index among the row's tokens in the tensor.
};

/// The first thing that is wrong.
struct Mistake {
  std::size_t call = 0;
  LayerPart part = LayerPart::q;
  Token token;
  Failure failure;
};

using Placement = std::function<Index(const Token&)>;

class LayerJudge {
 public:
  /// All that it is given must outlive it.
  LayerJudge(const JudgedLayer& layer, const Scenario& scenario,
             const std::vector<AttentionInputs>& inputs, BoundsCache& bounds);

  std::optional<Mistake> judge(Coverage& coverage) const;

  const JudgedLayer& layer() const { return layer_; }
  const Scenario& scenario() const { return scenario_; }
  const std::vector<ModelCall>& calls() const { return calls_; }
  /// Of a static cache.
  Index capacity() const { return inputs_.back().k.shape().tokens; }
  const Precision& precision() const { return bounds_.precision(); }

  /// By sequence: how far all of its positions are from the scenario's. Only distances matter to
  /// attention, so each sequence is judged from where its first token is.
  const std::map<Index, Index>& shifts() const { return shifts_; }
  Index shift_of(const Token& token) const;
  Index expected(const Token& token) const;

  /// Without padding, and without a static cache's unfilled slots.
  std::vector<Token> tokens_of(std::size_t call, LayerPart part) const;
  /// Whether these tokens are rotated to those positions, under this spec or the layer's.
  bool fits(std::size_t call, LayerPart part, const std::vector<Token>& tokens,
            const Placement& placement, const std::optional<Spec>& spec = {}) const;
  /// Whether a call's tokens are at their positions, with the frequencies of another length.
  bool fits_length(std::size_t call, LayerPart part, Length length) const;
  /// The position that a token is rotated to, if it is to any.
  std::optional<Index> measure(std::size_t call, LayerPart part, const Token& token) const;

  /// Before and after the rotation, as one row. Both have their channels as they were projected.
  std::pair<Tensor, Tensor> values_of(std::size_t call, LayerPart part,
                                      const std::vector<Token>& tokens) const;

 private:
  ChannelOrder order_of(LayerPart part) const;
  Length length_of(std::size_t call) const;
  Judgement judged(std::size_t call, LayerPart part, const std::vector<Token>& tokens,
                   const Placement& placement, const Bounds* bounds) const;
  std::optional<Mistake> judge_part(std::size_t call, LayerPart part,
                                    const std::vector<Token>& tokens, Length length,
                                    Coverage& coverage) const;
  std::optional<Mistake> judge_stored_keys(std::size_t call, const std::vector<Length>& written_at,
                                           Coverage& coverage) const;
  void note_positions(std::size_t call, Coverage& coverage) const;

  const JudgedLayer& layer_;
  const Scenario& scenario_;
  std::vector<ModelCall> calls_;
  const std::vector<AttentionInputs>& inputs_;
  BoundsCache& bounds_;
  std::map<Index, Index> shifts_;
};

}  // namespace ropecheck::audit
