#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {

ropecheck_plugin default_declaration() {
  return {ROPECHECK_PLUGIN_HEADER,
          .pairings = ROPECHECK_HALF | ROPECHECK_INTERLEAVED,
          .dtypes = ROPECHECK_F64 | ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16,
          .precision = "f32,recipe=pow",
          .min_position = -(Index{1} << 31),
          .max_position = Index{1} << 31,
          .partial = 1,
          .inverse = 1,
          .validates = 1,
          .tensors = ROPECHECK_QKV,
          .in_place = ROPECHECK_IN_PLACE_MAY};
}

}  // namespace ropecheck::plain
