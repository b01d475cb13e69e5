// Each token's key and value are in its slot, nothing else in the cache changes, and it makes no
// difference whether tokens come as a prefill, in chunks or one by one.
#include "properties/support/by_value.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

Objection why_not_cache_write(const Declaration& declaration) {
  return declaration.writes_cache() ? Objection{} : "no cache_layout is declared";
}

}  // namespace

extern const Property kCacheWrite{
    .name = "cache-write",
    .statement = "prefill, chunks and decode fill the same slots of a paged cache, and no others",
    .essential = true,
    .needs = {},
    .cases = 768,
    .profile = {.views = 20, .consecutive = true},
    .inapplicable = why_not_cache_write,
    .check = check_pieces_by_value,
};

}  // namespace ropecheck
