#include "engine/file_route/single_call.hpp"

#include "engine/file_route/pieces.hpp"
#include "engine/file_route/verify.hpp"
#include "harness/cases/inputs.hpp"

namespace ropecheck {

std::optional<Finding> finding_in(const Spec& spec, Tensor x, Tensor y,
                                  std::vector<Index> positions, const Precision& precision,
                                  GainPlace gain) {
  const Shape shape = x.shape();
  Call call{.dtype = x.dtype(),
            .batch = shape.batch,
            .tokens = shape.tokens,
            .q_heads = shape.heads,
            .positions = std::move(positions),
            .data = {Pattern::unit}};
  if (!needs_pieces(shape)) give_values(call, x);
  Recording recording{.c = {spec, {std::move(call)}}, .x = std::move(x), .y = std::move(y)};
  const Result result =
      verify(recorded_declaration(precision, gain), 1, [&](Index) { return std::move(recording); });
  for (const PropertyResult& property : result.properties) {
    if (!property.findings.empty()) return property.findings.front();
  }
  return std::nullopt;
}

}  // namespace ropecheck
