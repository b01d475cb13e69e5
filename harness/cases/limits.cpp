#include "harness/cases/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "reference/input_error.hpp"

namespace ropecheck {
namespace {

constexpr Index kLargestTokenMultiple = 1024;
constexpr Index kMostSlotsOfRows = 16384;

Index or_unlimited(Index limit) { return limit == 0 ? kExtentLimit * kExtentLimit : limit; }

}  // namespace

void validate_limits(const Declaration& d) {
  for (const Index limit : {d.max_batch, d.max_tokens, d.max_heads})
    require(limit >= 0, "max_batch, max_tokens and max_heads cannot be negative");
  require(d.token_multiple >= 1 && d.token_multiple <= kLargestTokenMultiple,
          fmt::format("token_multiple must be from 1 to {}", kLargestTokenMultiple));
  require(d.token_multiple <= or_unlimited(d.max_tokens),
          "max_tokens must be at least token_multiple");
  require(d.token_multiple <= d.max_position + 1 - std::max<Index>(d.min_position, 0) ||
              d.token_multiple == 1,
          "there are fewer declared positions from 0 on than token_multiple");
}

Objection limit_objection(const Declaration& d, const Call& call) {
  if (d.empty == Empty::never && call.is_empty()) return "empty calls are declared never to come";
  const Index tokens = call.sent_tokens() * (d.layout == Layout::thd ? call.batch : 1);
  if (tokens > or_unlimited(d.max_tokens))
    return fmt::format("{} tokens are more than max_tokens", tokens);
  if (tokens % d.token_multiple != 0)
    return fmt::format("{} tokens are no multiple of token_multiple", tokens);
  if (d.max_batch != 0 && std::ssize(call.boundaries()) - 1 > d.max_batch)
    return "there are more rows than max_batch";
  if (call.q_heads > or_unlimited(d.max_heads)) return "there are more heads than max_heads";
  return std::nullopt;
}

Index allowed_tokens(const Declaration& d, Index tokens) {
  const Index multiples = (tokens + d.token_multiple - 1) / d.token_multiple;
  return std::min(multiples, or_unlimited(d.max_tokens) / d.token_multiple) * d.token_multiple;
}

Index allowed_rows(const Declaration& d, Index tokens) {
  const Index by_tokens = d.layout == Layout::thd ? d.max_tokens / std::max<Index>(tokens, 1) : 0;
  // Through a block table, each row has a block of its own.
  const Index by_blocks =
      d.cache_addressing == Addressing::block_table && !d.block_sizes.empty()
          ? std::max<Index>(kMostSlotsOfRows / std::ranges::min(d.block_sizes), 4)
          : 0;
  return std::min({or_unlimited(d.max_batch), or_unlimited(by_tokens), or_unlimited(by_blocks)});
}

Call within_limits(const Declaration& d, Call call) {
  const Index fewest = d.empty == Empty::never ? 1 : 0;
  call.tokens = allowed_tokens(d, std::max(call.tokens, fewest));
  call.batch = std::clamp(call.batch, fewest, allowed_rows(d, call.tokens));
  call.q_heads = std::min(call.q_heads, or_unlimited(d.max_heads));
  if (call.k_heads > 0) call.k_heads = d.shared_key ? 1 : std::gcd(call.k_heads, call.q_heads);
  if (call.k_heads > 0 && d.table_heads) call.k_heads = call.q_heads;
  return call;
}

Index allowed_table_rows(const Declaration& declaration, const Spec& spec, Index rows) {
  if (!declaration.compiles) return rows;
  const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(rows)));
  const Index rounded = rows <= 512 ? 512 : std::max<Index>(power, 8192);
  // Some position must reach the last row, or a read past it could never show.
  const Index reachable = highest_position(declaration, spec) + 1;
  return rows <= reachable ? std::min(rounded, reachable) : rounded;
}

std::vector<std::string> limit_phrases(const Declaration& d) {
  std::vector<std::string> phrases;
  for (const auto& [field, limit] : {std::pair{"max_batch", d.max_batch},
                                     {"max_tokens", d.max_tokens},
                                     {"max_heads", d.max_heads}}) {
    if (limit != 0) phrases.push_back(fmt::format("{} {}", field, limit));
  }
  if (d.token_multiple > 1) phrases.push_back(fmt::format("token_multiple {}", d.token_multiple));
  if (d.empty == Empty::never) phrases.emplace_back("no empty calls");
  return phrases;
}

}  // namespace ropecheck
