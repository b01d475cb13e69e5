#include <bit>

#include "impl/cpu/fused.hpp"
#include "impl/cpu/rope.hpp"
#include "impl/kernels/c_boundary.hpp"

namespace ropecheck::cpu {
namespace {

View view_of(const void* data, Index offset, const Index* strides, Element element) {
  return {static_cast<std::byte*>(const_cast<void*>(data)) + offset * size_of(element),
          {strides[0], strides[1], strides[2], strides[3]}};
}

Operand operand_of(const ropecheck_heads& heads, Element element) {
  if (heads.heads == 0) return {};
  return {view_of(heads.input, heads.input_offset, heads.input_strides, element),
          view_of(heads.output, heads.output_offset, heads.output_strides, element), heads.heads};
}

Rotation rotation_of(const ropecheck_rotation& r) {
  const auto element = static_cast<Element>(std::countr_zero(r.dtype));
  return {.element = element,
          .output_element = element,
          .batch = r.batch,
          .tokens = r.tokens,
          .head_dim = r.head_dim,
          .planes = r.rotary_dim / 2,
          .first_channel = r.first_channel,
          .pairing = r.pairing,
          .inverse = r.inverse != 0,
          .steps = r.planes,
          .gain = kernels::gain_of(r),
          .positions = r.positions,
          .position_strides = std::to_array(r.position_strides),
          .operands = {operand_of(r.q, element), operand_of(r.k, element)}};
}

Fused fused_of(const ropecheck_fused& f) {
  Fused fused{.rotation = rotation_of(*f.rotation),
              .weight_bias = static_cast<float>(f.weight_bias),
              .eps = static_cast<float>(f.eps)};
  if (f.rotation->q.heads > 0) fused.weights[0] = f.q_weight;
  if (f.rotation->k.heads == 0) return fused;
  const Element element = fused.rotation.element;
  fused.weights[1] = f.k_weight;
  fused.v = view_of(f.v, f.v_offset, f.v_strides, element);
  fused.k_cache = view_of(f.k_cache.data, f.k_cache.offset, f.k_cache.strides, element);
  fused.v_cache = view_of(f.v_cache.data, f.v_cache.offset, f.v_cache.strides, element);
  fused.block_size = f.block_size;
  fused.capacity = kernels::cache_capacity(f);
  fused.slots = f.slots;
  fused.slot_strides = std::to_array(f.slot_strides);
  return fused;
}

}  // namespace
}  // namespace ropecheck::cpu

int ropecheck_cpu_rotate(const ropecheck_rotation* rotation, int threads,
                         ropecheck_message* message) {
  using namespace ropecheck;
  return kernels::status_of(message, [&] {
    kernels::validate(rotation, ROPECHECK_F64 | ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16);
    if (!kernels::is_empty(*rotation)) cpu::rotate(cpu::rotation_of(*rotation), threads);
  });
}

int ropecheck_cpu_fused(const ropecheck_fused* fused, int threads, ropecheck_message* message) {
  using namespace ropecheck;
  return kernels::status_of(message, [&] {
    kernels::validate(fused);
    if (!kernels::is_empty(*fused->rotation))
      cpu::norm_rotate_and_cache(cpu::fused_of(*fused), threads);
  });
}
