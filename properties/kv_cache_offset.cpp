// Prefill = chunks = token-by-token decode, for keys and for attention scores.
#include "harness/cases/limits.hpp"
#include "properties/support/by_value.hpp"
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

Objection why_not_kv_cache_offset(const Declaration& declaration) {
  if (declaration.position_form != PositionForm::implied) return std::nullopt;
  return "it takes no offset";
}

void check_kv_cache_offset(Session& session, const Case& c) {
  if (c.is_script()) return check_cache_script(session, c);
  const Call& call = c.calls.front();
  // Under layout thd, a multiple of tokens may take all the rows together.
  if (call.tokens == 0 || call.tokens % session.declaration().token_multiple != 0 ||
      !offers(session.declaration(), Ability::any_positions))
    return;
  const BoundedTensor x(make_input(c.spec, call));
  const BoundedTensor prefill = rotate(session, call, x);

  BoundedTensor cached = x.take(Dimension::tokens, {});
  for (const std::vector<Index>& tokens :
       pieces_of_generation(session.declaration(), call.tokens, c.chunk)) {
    cached = cached.followed_by(
        rotate(session, select(call, Dimension::tokens, tokens), x.take(Dimension::tokens, tokens)),
        Dimension::tokens);
  }

  expect_same(session, cached, prefill, "chunks and decoded tokens equal the prefill");
  expect_scores_against_last(session, x, cached, call.positions);
  if (!cached.is_related()) return;
  expect_exact(session, call, x.values(), cached.values(), "each row is decoded at its own offset");
}

void check_offsets_by_value(Session& session, const Case& c) {
  if (!c.is_script()) return check_pieces_by_value(session, c);
  run_script_judged(session, c);
}

}  // namespace

extern const Property kKvCacheOffset{
    .name = "kv-cache-offset",
    .statement = "prefill = chunks = decode, for keys and scores, with different offsets per row",
    .essential = true,
    .needs = kNeedsOfARelation | Invariants{Invariant::whole_sequences},
    .cases = 768,
    .profile = {.consecutive = true, .script = Script::appends},
    .inapplicable = why_not_kv_cache_offset,
    .check = check_kv_cache_offset,
    .restated = {check_offsets_by_value, {Invariant::whole_sequences}},
};

}  // namespace ropecheck
