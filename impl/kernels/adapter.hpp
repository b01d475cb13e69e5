// From a plug-in's call to our kernels' arguments.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "impl/ropecheck_kernels.h"

namespace ropecheck::kernels {

/// Empty for a single axis.
inline std::vector<int> axes_of(const ropecheck_spec& spec) {
  const int planes = spec.rotary_dim / 2;
  std::vector<int> axes;
  if (spec.axes == ROPECHECK_AXES_CHUNKED) {
    for (int axis = 0; axis < spec.axis_count; ++axis)
      axes.insert(axes.end(), spec.sections[axis], axis);
  } else if (spec.axes == ROPECHECK_AXES_INTERLEAVED) {
    axes.resize(planes);
    for (const int axis : {1, 2}) {
      for (int i = axis; i < std::min(3 * spec.sections[axis], planes); i += 3) axes[i] = axis;
    }
  } else if (spec.axes == ROPECHECK_AXES_AXIAL || spec.axes == ROPECHECK_AXES_AXIAL_ALTERNATING) {
    axes.resize(planes / 2, 0);
    axes.resize(planes, 1);
  } else if (spec.axes == ROPECHECK_AXES_SPLIT) {
    for (int axis = 0; axis < spec.axis_count; ++axis)
      axes.insert(axes.end(), spec.widths[axis] / 2, axis);
  } else if (spec.axes == ROPECHECK_AXES_MAPPED) {
    axes.assign(spec.axis_of, spec.axis_of + planes);
  } else if (spec.axes != ROPECHECK_AXES_SINGLE) {
    throw std::invalid_argument("our kernels do not know these axes");
  }
  return axes;
}

/// The frequencies are in the host's memory. They turn forward, whatever the spec's sign.
inline std::vector<ropecheck_plane> planes_of(const ropecheck_spec& spec, const void* frequencies,
                                              const void* frequencies_low) {
  std::vector<ropecheck_plane> planes(spec.rotary_dim / 2);
  const std::vector<int> axes = axes_of(spec);
  ropecheck_make_planes(spec.rotary_dim / 2, static_cast<const double*>(frequencies),
                        static_cast<const double*>(frequencies_low),
                        axes.empty() ? nullptr : axes.data(), planes.data());
  return planes;
}

inline ropecheck_heads heads_of(const ropecheck_tensor& input, const ropecheck_tensor& output) {
  ropecheck_heads heads{input.shape[2], input.data, output.data};
  std::copy_n(input.strides, 4, heads.input_strides);
  std::copy_n(output.strides, 4, heads.output_strides);
  return heads;
}

/// For a call to a plug-in that is declared as below.
inline ropecheck_rotation rotation_of(const ropecheck_call& call, const ropecheck_plane* planes) {
  const ropecheck_spec& spec = *call.spec;
  const ropecheck_tensor& ids = *call.positions;
  return {
      .struct_size = sizeof(ropecheck_rotation),
      .dtype = ropecheck_dtype(call.q),
      .pairing = spec.pairing,
      .batch = call.q->shape[0],
      .tokens = call.q->shape[1],
      .head_dim = spec.head_dim,
      .rotary_dim = spec.rotary_dim,
      .first_channel = spec.window == ROPECHECK_TAIL ? spec.head_dim - spec.rotary_dim : 0,
      .inverse = (call.inverse != 0) != (spec.sign == ROPECHECK_REVERSED),
      .gain = call.gain,
      .planes = planes,
      .positions = static_cast<const std::int64_t*>(ids.data),
      .position_strides = {ids.strides[0], ids.strides[ids.ndim - 2], ids.strides[ids.ndim - 1]},
      .q = heads_of(*call.q, *call.q_out),
      .k = heads_of(*call.k, *call.k_out)};
}

/// All that ropecheck_rotation can ask for, in the dtypes that every kernel has.
constexpr ropecheck_plugin declared_with(ropecheck_callback rotate) {
  return {ROPECHECK_PLUGIN_HEADER,
          .rotate = rotate,
          .pairings = ROPECHECK_HALF | ROPECHECK_INTERLEAVED,
          .dtypes = ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16,
          .precision = "strict",
          .schedules = "default,linear,ntk,dynamic,yarn,llama3,longrope,proportional,explicit",
          .min_position = -(std::int64_t{1} << 31),
          .max_position = std::int64_t{1} << 31,
          .partial = 1,
          .inverse = 1,
          .validates = 1,
          .tensors = ROPECHECK_QK,
          .angles = ROPECHECK_FROM_FREQUENCIES,
          .in_place = ROPECHECK_IN_PLACE_MAY,
          .windows = ROPECHECK_FRONT | ROPECHECK_TAIL,
          .signs = ROPECHECK_FORWARD | ROPECHECK_REVERSED,
          .axes = ROPECHECK_AXES_SINGLE | ROPECHECK_AXES_CHUNKED | ROPECHECK_AXES_INTERLEAVED |
                  ROPECHECK_AXES_AXIAL | ROPECHECK_AXES_AXIAL_ALTERNATING | ROPECHECK_AXES_SPLIT |
                  ROPECHECK_AXES_MAPPED};
}

/// A callback for a kernel that works on the host's memory.
template <int (*kKernel)(const ropecheck_rotation*, ropecheck_message*)>
int rotate_on_host(void* /*state*/, const ropecheck_call* call) {
  const auto planes = planes_of(*call->spec, call->frequencies->data, call->frequencies_low->data);
  const ropecheck_rotation rotation = rotation_of(*call, planes.data());
  return kKernel(&rotation, call->message);
}

}  // namespace ropecheck::kernels
