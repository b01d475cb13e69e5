// A case: a short list of calls on one fresh instance of a target. It is a plain value, so it can
// be generated, shrunk, saved and replayed. Saved cases leave out fields at their defaults, so the
// defaults here are part of the file format.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "harness/features/table.hpp"
#include "reference/delivery.hpp"
#include "reference/length.hpp"
#include "reference/spec.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// `faint` heads are small enough for a norm's eps to matter, or zero. Under `one_plane` each head
/// of q has a single plane, so that a score shows that plane's angle.
NAMED_ENUM(Pattern, gaussian, unit, cancelling, wide, subnormal, largest, sparse, special, given,
           faint, one_plane);

struct Data {
  Pattern pattern = Pattern::gaussian;
  std::uint64_t seed = 0;
  /// Under `given`: [batch, tokens, q heads then k heads, head_dim].
  std::vector<double> values;

  /// By bits, so that data with a NaN equals itself.
  bool operator==(const Data& other) const {
    return pattern == other.pattern && seed == other.seed &&
           std::ranges::equal(values, other.values, same_bits);
  }
};

/// How one tensor lies in memory.
struct View {
  std::vector<Dimension> order;    ///< Outermost first. Empty: as the target's layout.
  std::array<Index, 4> padding{};  ///< Elements added to the stride of each Dimension.
  Index gap = 0;                   ///< Elements between the buffer and its guard page.

  bool operator==(const View&) const = default;
};

/// The end of every buffer that touches a guard page.
NAMED_ENUM(Guard, end, start);

/// The default is dense and separate, which every target takes.
struct Storage {
  std::array<View, 3> inputs;  ///< q, k, v.
  std::array<View, 3> outputs;
  bool in_place = false;
  bool fused = false;                ///< q, k and v are slices of one buffer, which has q's view.
  std::vector<Dimension> broadcast;  ///< The inputs repeat along these axes, with stride 0.
  View positions;
  Guard guard = Guard::end;
  /// On a device, the guarded end has no canaries and is the end of the allocation, where a
  /// sanitizer sees even a read that is discarded.
  bool bare_end = false;
  Index spare_rows = 0;  ///< Table rows after the last one that is used.

  /// Whether any tensor is other than dense.
  bool has_views() const;
  bool operator==(const Storage&) const = default;
};

NAMED_ENUM(Operation, rotate, append, truncate, shift, evict);

struct Call : CallFeatures {
  Operation operation = Operation::rotate;
  DType dtype = DType::f32;
  Index batch = 1;
  Index tokens = 1;
  Index q_heads = 1;
  Index k_heads = 0;

  /// [axes, batch, tokens]. An append has none where each token's position is its slot. Those of
  /// left padding are negative.
  std::vector<Index> positions;
  /// Like `positions`, for properties that relate two rotations; else empty.
  std::vector<Index> second_positions;
  Data data;
  Storage storage;

  Index keep = 0;  ///< For truncate, shift and evict, as in the C header.
  Index count = 0;
  /// For an append: the tokens of padding that each row begins with. Those not listed have none.
  std::vector<Index> left_padding;
  /// For an append: the cache first drops all but its last sliding_window - 1 tokens, unless 0.
  Index sliding_window = 0;

  bool carries_data() const {
    return operation == Operation::rotate || operation == Operation::append;
  }
  bool is_empty() const { return carries_data() && batch * tokens == 0; }

  /// Where a token of a row stands among those that the kernel is sent.
  Index sent_index(Index token) const;
  Index sent_tokens() const { return tokens == 0 ? 0 : sent_index(tokens - 1) + 1; }
  /// Of a row, with those that other ranks hold.
  Index whole_tokens() const;
  /// For each token, its index in the whole of its sequence.
  std::vector<Index> steps() const;
  Index sent_elements(const Spec& spec) const {
    return batch * sent_tokens() * (q_heads + k_heads) * spec.head_dim;
  }
  /// The positions of its tokens, on an instance that already holds `stored` of them.
  std::vector<Index> positions_after(Index stored) const;
  /// As a schedule counts it; for an append, on an empty cache.
  Index length() const;
  /// Where each sequence begins among all the tokens, and where the last one ends.
  std::vector<Index> boundaries() const;
  /// Of q and k together, q's heads first.
  Shape shape(const Spec& spec) const { return {batch, tokens, q_heads + k_heads, spec.head_dim}; }

  bool operator==(const Call&) const = default;
};

/// A request that a validating target must refuse.
NAMED_ENUM(Invalid, none, odd_rotary_dim, oversized_rotary_dim, negative_position, past_table);

struct Case {
  Spec spec;
  std::vector<Call> calls;
  Index shift = 0;  ///< For properties that move every position by the same amount.
  Index chunk = 1;  ///< Tokens per call, for properties that split a sequence.
  /// The row, token, head and plane that a property singles out; past the end means the last.
  std::array<Index, 4> focus{};
  Invalid invalid = Invalid::none;
  /// Among those that the target declares. By default, the first.
  std::optional<DType> table_dtype;

  /// Whether the calls build on one another, and so share their dtype, batch and heads.
  bool is_script() const { return calls.front().operation != Operation::rotate; }

  bool operator==(const Case&) const = default;
};

using Edit = std::function<void(Case&)>;

/// The call on some of its rows or tokens. Given values are not selected, but dropped. The tokens
/// of a packed call must be in order.
Call select(const Call& call, Dimension dimension, std::span<const Index> indices);

/// Of a list with an entry for each token of the call, on any number of axes.
std::vector<Index> selected(const Call& call, const std::vector<Index>& by_token,
                            Dimension dimension, std::span<const Index> indices);

/// The call's second positions; without any, its only ones.
inline const std::vector<Index>& second_positions_of(const Call& call) {
  return call.second_positions.empty() ? call.positions : call.second_positions;
}

Call at_positions(Call call, std::vector<Index> positions);
/// Numbers from `goal`, which is 0 or 1, up to but without `value`, nearest the goal first. They
/// halve the way there, and take in the powers of two and their neighbours, where faults begin.
std::vector<Index> toward(Index goal, Index value);

std::vector<Index> shifted(std::vector<Index> positions, Index shift);
/// start, start + 1, ... in each row.
std::vector<Index> consecutive_positions(Index batch, Index tokens, Index start);

}  // namespace ropecheck
