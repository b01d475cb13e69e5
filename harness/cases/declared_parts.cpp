#include "harness/cases/declared_parts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/cases/admission.hpp"
#include "harness/cases/coverage.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/stored_tokens.hpp"
#include "reference/length.hpp"

namespace ropecheck {
namespace {

/// Nearly all models have heads of at least this size.
constexpr int kRealHeadDim = 64;

DeclaredPart choice_of(const char* field, auto value) {
  return {fmt::format("{} {}", field, name(value)), field};
}

DeclaredParts parts_of_spec(const Declaration& d, const Spec& spec) {
  DeclaredParts parts{choice_of("pairing", spec.pairing),
                      choice_of("sign", spec.sign),
                      choice_of("axes", spec.axes),
                      {fmt::format("schedule {}", name(spec.schedule.kind)), "schedules"}};
  if (spec.rotary_dim < spec.head_dim) {
    parts.push_back({"partial rotation", "partial"});
    parts.push_back(choice_of("window", spec.window));
  }
  if (!d.head_dims.empty()) {
    parts.push_back({fmt::format("head_dim {}", spec.head_dim), "head_dims"});
  } else if (spec.head_dim >= kRealHeadDim) {
    parts.push_back({fmt::format("heads of {} channels or more", kRealHeadDim), "head_dims"});
  }
  return parts;
}

DeclaredParts parts_of(const Declaration& d, const Case& c) {
  DeclaredParts parts = parts_of_spec(d, c.spec);
  if (c.table_dtype) parts.push_back(choice_of("table_dtype", *c.table_dtype));
  const Index highest = d.spec ? highest_position(d, *d.spec) : d.max_position;
  const Index middle = (std::max<Index>(d.min_position, 0) + highest + 1) / 2;
  Index stored = 0;
  for (const Call& call : c.calls) {
    stored = stored_after(call, stored);
    if (!call.carries_data() || call.is_empty()) continue;
    parts.push_back({std::string(name(call.dtype)), "dtypes"});
    const DType output = dtype_of(d, call, Product::k);
    if (output != call.dtype)
      parts.push_back({fmt::format("outputs in {}", name(output)), "output_dtypes"});
    if (d.writes_cache()) {
      parts.push_back({fmt::format("a cache in {}", name(dtype_of(d, call, Product::k_cache))),
                       "cache_dtypes"});
      if (!preserves(call, {Invariant::every_result}))
        parts.push_back({"padding slots", "padding_slots"});
    }
    if (call.boundaries().size() > 2) parts.push_back({"a batch above 1", "max_batch"});
    if (std::max(stored, call.length()) > middle)
      parts.push_back({fmt::format("positions from {} on", middle), "max_position"});
  }
  std::ranges::sort(parts);
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  return parts;
}

}  // namespace

void add_parts(DeclaredParts& parts, const DeclaredParts& more) {
  for (const DeclaredPart& part : more) {
    const auto place = std::ranges::lower_bound(parts, part);
    if (place == parts.end() || *place != part) parts.insert(place, part);
  }
}

void note_parts(const Declaration& declaration, const Case& c, Coverage& coverage) {
  if (!coverage.declined.empty()) {
    coverage.declined_parts = parts_of(declaration, c);
  } else if (coverage.compared > 0 || coverage.judged > 0) {
    coverage.judged_parts = parts_of(declaration, c);
  }
}

}  // namespace ropecheck
