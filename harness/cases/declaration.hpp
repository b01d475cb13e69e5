// What a target says that it supports. Choices are in the order of the C header's constants.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/features/table.hpp"
#include "reference/delivery.hpp"
#include "reference/precision.hpp"
#include "reference/spec.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// `full` is laid out as `doubled`, and a plane's two entries may differ.
NAMED_ENUM(TableLayout, split, concat, doubled, full);
NAMED_ENUM(Tensors, q, qk, qkv);
NAMED_ENUM(Sharing, per_row, shared);
/// Under `implied`, the kernel counts each sequence from its start.
NAMED_ENUM(PositionForm, ids, offsets, implied);

/// `thd` packs the rows of a batch end to end; `bsd` has one head and no axis for it.
NAMED_ENUM(Layout, bshd, bhsd, sbhd, thd, bsd);

NAMED_ENUM(Strides, any, unit_last, dense);
NAMED_ENUM(InPlace, never, always, may);
NAMED_ENUM(Device, cpu, cuda);

/// A Triton kernel may run as PTX on our emulator, or under Triton's own interpreter.
NAMED_ENUM(Execution, native, emulated, interpreted);

/// Some models fold the gain of YaRN or LongRoPE into the softmax scale.
NAMED_ENUM(GainPlace, applied, elsewhere);

/// What becomes of a call without tokens: an error on it is a note or a finding, or none is sent.
NAMED_ENUM(Empty, may_refuse, required, never);

/// What kernels mean by M-RoPE, and by video.
constexpr int kUsualAxisCount = 3;

struct Declaration : DeclaredFeatures {
  std::vector<Pairing> pairings;
  std::vector<DType> dtypes{DType::f32};
  Precision precision;
  std::vector<ScheduleKind> schedules{ScheduleKind::plain};
  std::vector<Window> windows{Window::front};
  std::vector<Sign> signs{Sign::forward};
  std::vector<Axes> axes{Axes::single};
  /// Of the axes that have a list. Empty: cases have three, and a model may have any.
  std::vector<int> axis_counts;
  std::vector<int> head_dims;    ///< Empty: every even size to 512.
  std::vector<int> rotary_dims;  ///< Empty: any.
  std::optional<Spec> spec;
  Index min_position = 0;
  Index max_position = 131071;
  bool partial = false;
  bool validates = false;
  GainPlace gain = GainPlace::applied;
  Tensors tensors = Tensors::q;
  AngleForm angles = AngleForm::spec;
  std::vector<DType> table_dtypes;  ///< Empty: the data's, and for angles at least f32.
  TableLayout table_layout = TableLayout::split;
  Sharing positions = Sharing::per_row;
  PositionForm position_form = PositionForm::ids;
  int index_bits = 64;
  Layout layout = Layout::bshd;
  Strides strides = Strides::any;
  int alignment = 1;
  InPlace in_place = InPlace::never;
  Device device = Device::cpu;
  Execution execution = Execution::native;

  // The sizes of a call. 0 is no limit.
  Empty empty = Empty::may_refuse;
  Index max_batch = 0;
  Index max_tokens = 0;
  Index max_heads = 0;
  Index token_multiple = 1;

  bool cache = false;
  bool truncates = false;
  bool shifts = false;
  bool evicts = false;
  bool given_positions = false;  ///< The cache is handed them, and does not count.
  bool left_padding = false;
  Index sliding_window = 0;

  /// Instances are dear, so one serves all the cases of a spec.
  bool built_once = false;
  /// Each new shape costs a compilation, so cases should share a few.
  bool compiles = false;
  /// The backward pass is a gradient. Sums of zeros in it may change the sign of a zero.
  bool autograd = false;
  /// False for a Python function that does not ask for the spec, and so cannot find fault with it.
  bool sees_spec = true;
  /// The calls were made elsewhere, and only their inputs and outputs are at hand.
  bool is_recorded = false;
  std::string versions;  ///< Of the kernel and its libraries, for reports.

  bool is_emulated() const { return execution == Execution::emulated; }
  bool takes_k() const { return tensors != Tensors::q; }
  std::size_t input_count() const { return takes_v() ? 3 : (takes_k() ? 2 : 1); }
  bool takes_v() const { return tensors == Tensors::qkv; }
  bool has_unrotated_channels() const { return spec ? spec->rotary_dim < spec->head_dim : partial; }
  Delivery delivery(DType data, std::optional<DType> table = std::nullopt) const;

  bool operator==(const Declaration&) const = default;
};

/// Throws InputError if the declaration is incomplete or contradicts itself.
void validate(const Declaration& declaration);
/// The part of that which is about its features.
void validate_features(const Declaration& d);

/// Gives the spec the first axes that are declared, with about as many planes on each.
void share_planes_evenly(const Declaration& declaration, Spec& spec);

/// Files hold each token's position, unless a feature has the kernel work those out.
inline PositionForm recorded_position_form(const Declaration& d) {
  return d.sharding != Sharding::none || d.has_grid() ? PositionForm::implied : PositionForm::ids;
}

/// Of a kernel that is known only by its recorded calls: every spec and position, since those say
/// what was asked.
Declaration recorded_declaration(const Precision& precision, GainPlace gain);

}  // namespace ropecheck
