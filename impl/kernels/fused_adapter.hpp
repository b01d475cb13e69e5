// From a plug-in's call to our fused kernels' arguments.
#pragma once

#include <algorithm>
#include <cstdint>

#include "impl/kernels/adapter.hpp"

namespace ropecheck::kernels {

inline ropecheck_paged_cache paged_cache_of(const ropecheck_tensor& tensor) {
  ropecheck_paged_cache cache{tensor.data};
  std::copy_n(tensor.strides, 4, cache.strides);
  return cache;
}

/// For a call to a plug-in that is declared as below. The result points to `rotation`.
inline ropecheck_fused fused_of(const ropecheck_call& call, const ropecheck_rotation* rotation) {
  const std::int64_t* v_strides = call.v->strides;
  return {.struct_size = sizeof(ropecheck_fused),
          .rotation = rotation,
          .q_weight = call.q_weight->data,
          .k_weight = call.k_weight->data,
          .eps = call.eps,
          .v = call.v->data,
          .v_strides = {v_strides[0], v_strides[1], v_strides[2], v_strides[3]},
          .k_cache = paged_cache_of(*call.k_cache),
          .v_cache = paged_cache_of(*call.v_cache),
          .blocks = call.k_cache->shape[0],
          .block_size = call.k_cache->shape[1],
          .slots = static_cast<const std::int64_t*>(call.slots->data),
          .slot_strides = {call.slots->strides[0], call.slots->strides[1]}};
}

/// A declaration names one form of weight and one cache layout: these are w and NHD.
constexpr ropecheck_plugin declared_fused_with(ropecheck_callback rotate) {
  ropecheck_plugin plugin = declared_with(rotate);
  plugin.inverse = 0;
  plugin.tensors = ROPECHECK_QKV;
  plugin.norm = ROPECHECK_NORM_RMS;
  plugin.cache_layout = ROPECHECK_CACHE_NHD;
  plugin.padding_slots = ROPECHECK_PADDING_SKIP_WRITE;
  return plugin;
}

/// A callback for a fused kernel that works on the host's memory.
template <int (*kKernel)(const ropecheck_fused*, ropecheck_message*)>
int fused_on_host(void* /*state*/, const ropecheck_call* call) {
  const auto planes = planes_of(*call->spec, call->frequencies->data, call->frequencies_low->data);
  const ropecheck_rotation rotation = rotation_of(*call, planes.data());
  const ropecheck_fused fused = fused_of(*call, &rotation);
  return kKernel(&fused, call->message);
}

}  // namespace ropecheck::kernels
