// The `cpu` and `cpu:fused` targets, and one of each for every instruction set that this machine
// can run.
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <string_view>
#include <thread>

#include "impl/builtins.hpp"
#include "impl/cpu/rope.hpp"
#include "impl/kernels/adapter.hpp"
#include "impl/kernels/fused_adapter.hpp"

namespace ropecheck::cpu {
namespace {

Element element_of(const ropecheck_tensor* tensor) {
  return static_cast<Element>(std::countr_zero(ropecheck_dtype(tensor)));
}

/// Packed tokens are one row.
Operand operand_of(const ropecheck_tensor* input, const ropecheck_tensor* output) {
  const auto view = [](const ropecheck_tensor* tensor) {
    View result{tensor->data};
    std::copy_n(tensor->strides, tensor->ndim, result.strides.end() - tensor->ndim);
    return result;
  };
  return {view(input), view(output), input->shape[input->ndim - 2]};
}

/// Empty but for xPos.
std::vector<long double> decays_of(const ropecheck_spec& spec) {
  std::vector<long double> decays;
  for (int i = 0; i < spec.rotary_dim && std::string_view(spec.schedule) == "xpos"; i += 2) {
    decays.push_back(std::log((5.0L * i + 2 * spec.rotary_dim) / (7 * spec.rotary_dim)) /
                     spec.scale_base);
  }
  return decays;
}

Index center_of(const ropecheck_call& call) {
  const std::string_view variant = call.spec->variant;
  if (variant == "torchscale") return (call.seq_len + 1) / 2;
  return variant == "lucidrains" ? call.seq_len / 2 : call.spec->center;
}

bool is_within_table(const ropecheck_call& call) {
  const ropecheck_tensor& ids = *call.positions;
  for (Index i = 0; i < ids.shape[0] * ids.shape[1]; ++i) {
    const Index position = ropecheck_index_at(&ids, i / ids.shape[1], i % ids.shape[1]);
    if (position < 0 || position >= call.cos->shape[0]) return false;
  }
  return true;
}

int thread_count() {
  static const auto threads = static_cast<int>(std::thread::hardware_concurrency());
  return threads;
}

int rotate_linked(const ropecheck_rotation* rotation, ropecheck_message* message) {
  return ropecheck_cpu_rotate(rotation, thread_count(), message);
}

int fused_linked(const ropecheck_fused* fused, ropecheck_message* message) {
  return ropecheck_cpu_fused(fused, thread_count(), message);
}

int rotate_call(void* /*state*/, const ropecheck_call* call) {
  const ropecheck_spec& spec = *call->spec;
  if (spec.rotary_dim % 2 != 0 || spec.rotary_dim > spec.head_dim) {
    return ropecheck_say(call->message, ROPECHECK_ERROR,
                         "rotary_dim must be even and at most head_dim");
  }
  const std::vector<long double> decays = decays_of(spec);
  Rotation rotation{
      .element = element_of(call->q),
      .output_element = element_of(call->q_out),
      .output_scale = call->output_scale,
      .batch = call->cu_seqlens != nullptr ? 1 : call->q->shape[0],
      .tokens = call->q->shape[call->q->ndim - 3],
      .head_dim = spec.head_dim,
      .planes = spec.rotary_dim / 2,
      .first_channel = spec.window == ROPECHECK_TAIL ? spec.head_dim - spec.rotary_dim : 0,
      .pairing = spec.pairing,
      .reversed = spec.sign == ROPECHECK_REVERSED,
      .inverse = call->inverse != 0,
      .gain = call->gain,
      .decays = decays,
      .center = center_of(*call),
      .operands = {operand_of(call->q, call->q_out), operand_of(call->k, call->k_out)}};
  std::vector<ropecheck_plane> steps;
  if (call->cos == nullptr) {
    steps = kernels::planes_of(spec, call->frequencies->data, call->frequencies_low->data);
    rotation.steps = steps.data();
  } else if (is_within_table(*call)) {
    rotation.table = {element_of(call->cos), call->cos->data, call->sin->data};
  } else {
    return ropecheck_say(call->message, ROPECHECK_ERROR, "a position is outside the table");
  }
  if (const ropecheck_tensor* ids = call->positions) {
    rotation.positions = static_cast<const Index*>(ids->data);
    rotation.position_strides = {ids->strides[0], ids->strides[ids->ndim - 2],
                                 ids->strides[ids->ndim - 1]};
  } else {
    rotation.positions = static_cast<const Index*>(call->offsets->data);
    rotation.sequence_starts = {static_cast<const Index*>(call->cu_seqlens->data),
                                static_cast<std::size_t>(call->cu_seqlens->shape[0])};
  }
  rotate(rotation, thread_count());
  return ROPECHECK_OK;
}

constexpr ropecheck_plugin kPlugin{
    ROPECHECK_PLUGIN_HEADER, .rotate = rotate_call,
    .pairings = ROPECHECK_HALF | ROPECHECK_INTERLEAVED | ROPECHECK_INTERLEAVED_TO_HALF |
                ROPECHECK_HALF_PER_AXIS,
    .dtypes = ROPECHECK_F64 | ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16, .precision = "strict",
    // The kernel is handed its frequencies and gain, so only xPos's variants differ for it.
    .schedules =
        "default,linear,ntk,dynamic,yarn,llama3,longrope,proportional,explicit,"
        "stepped_ntk,xpos,xpos:torchscale,xpos:lucidrains",
    .min_position = -(Index{1} << 31), .max_position = Index{1} << 31, .partial = 1, .inverse = 1,
    .validates = 1, .tensors = ROPECHECK_QK, .angles = ROPECHECK_FROM_FREQUENCIES,
    .in_place = ROPECHECK_IN_PLACE_MAY, .windows = ROPECHECK_FRONT | ROPECHECK_TAIL,
    .signs = ROPECHECK_FORWARD | ROPECHECK_REVERSED,
    .axes = ROPECHECK_AXES_SINGLE | ROPECHECK_AXES_CHUNKED | ROPECHECK_AXES_INTERLEAVED |
            ROPECHECK_AXES_AXIAL | ROPECHECK_AXES_AXIAL_ALTERNATING | ROPECHECK_AXES_SPLIT |
            ROPECHECK_AXES_MAPPED,
    .output_dtypes = ROPECHECK_DATA | ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16 |
                     ROPECHECK_E4M3 | ROPECHECK_E5M2};

constexpr ropecheck_plugin with_one_axis() {
  ropecheck_plugin plugin = kPlugin;
  plugin.axes = ROPECHECK_AXES_SINGLE;
  plugin.pairings &= ~std::uint32_t{ROPECHECK_HALF_PER_AXIS};
  return plugin;
}

constexpr ropecheck_plugin kPacked = [] {
  ropecheck_plugin plugin = with_one_axis();
  plugin.layout = ROPECHECK_THD;
  plugin.position_form = ROPECHECK_POSITION_OFFSETS;
  return plugin;
}();

constexpr ropecheck_plugin kFromTable = [] {
  ropecheck_plugin plugin = with_one_axis();
  plugin.schedules = kernels::declared_with(rotate_call).schedules;
  plugin.min_position = 0;
  plugin.max_position = 131071;
  plugin.angles = ROPECHECK_FROM_TABLE;
  plugin.table_dtype = plugin.dtypes;
  return plugin;
}();

constexpr ropecheck_plugin kLinked = [] {
  ropecheck_plugin plugin = kernels::declared_with(kernels::rotate_on_host<rotate_linked>);
  plugin.dtypes |= ROPECHECK_F64;
  return plugin;
}();

constexpr ropecheck_plugin kFused =
    kernels::declared_fused_with(kernels::fused_on_host<fused_linked>);

/// 0 restores the choice of the best.
auto pinned_to(std::int64_t instruction_set, const ropecheck_plugin* plugin = &kPlugin) {
  return [instruction_set, plugin] {
    hwy::SetSupportedTargetsForTest(instruction_set);
    return plugin;
  };
}

bool add_targets() {
  for (const std::int64_t instruction_set : hwy::SupportedAndGeneratedTargets()) {
    std::string name = hwy::TargetName(instruction_set);
    std::ranges::transform(name, name.begin(), [](char c) { return std::tolower(c); });
    add_builtin({"cpu:" + name, "cpu, held to one instruction set", pinned_to(instruction_set)});
    add_builtin({"cpu:fused-" + name, "cpu:fused, held to one instruction set",
                 pinned_to(instruction_set, &kFused)});
  }
  add_builtin({"cpu:fused", "our RMS norm, rotation and paged cache write, in one pass",
               pinned_to(0, &kFused)});
  add_builtin(
      {"cpu:packed", "cpu, on packed sequences with an offset for each", [] { return &kPacked; }});
  add_builtin({"cpu:table", "cpu, on cos and sin tables of any type", [] { return &kFromTable; }});
  add_builtin({"cpu:linked", "cpu, through the C API that programs link", [] { return &kLinked; }});
  return add_builtin({"cpu", "our vectorised kernel, at strict precision", pinned_to(0)});
}

const bool kCpuTargets = add_targets();

}  // namespace
}  // namespace ropecheck::cpu
