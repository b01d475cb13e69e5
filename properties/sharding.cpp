// Under context parallelism, the ranks' results together are that of one call on whole sequences.
#include "harness/features/sharding.hpp"

#include "harness/cases/derived_positions.hpp"
#include "harness/cases/inputs.hpp"
#include "properties/support/by_value.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

Objection why_not_sharding(const Declaration& declaration) {
  return declaration.sharding == Sharding::none ? "no sharding is declared" : Objection{};
}

void check_sharding(Session& session, const Case& c) {
  Call part = at_positions(c.calls.front(), c.calls.front().positions);
  if (part.share.ranks == 1 || part.is_empty()) return;
  Case whole{c.spec, {unsharded(part)}};
  derive_positions(session.declaration(), whole);
  const Call& call = whole.calls.front();
  const Tensor x = make_input(c.spec, call);
  const Tensor v = session.values_for(call);
  // A kernel's limits may be those of one rank.
  const ProductResults all =
      session.accepts(call) ? run_judged(session, call, x, v) : ProductResults{};
  for (part.share.rank = 0; part.share.rank < part.share.ranks; ++part.share.rank) {
    const std::vector<Index> tokens = tokens_of_the_rank(part);
    const auto share_of = [&](const Tensor& t) { return take(t, Dimension::tokens, tokens); };
    part.positions = selected(call, call.positions, Dimension::tokens, tokens);
    const ProductResults own =
        run_judged(session, part, share_of(x), session.declaration().takes_v() ? share_of(v) : v);
    ProductResults expected;
    for (const auto& [product, values] : all) expected[product] = share_of(values);
    expect_same_results(session, expected, own, "all ranks together give the unsharded result");
  }
}

}  // namespace

extern const Property kSharding{
    .name = "sharding",
    .statement = "all ranks together give the unsharded result",
    .essential = true,
    .needs = {},
    .cases = 512,
    .profile = {.views = 20},
    .inapplicable = why_not_sharding,
    .check = check_sharding,
};

}  // namespace ropecheck
