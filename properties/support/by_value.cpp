#include "properties/support/by_value.hpp"

#include "harness/cases/limits.hpp"
#include "harness/features/paging.hpp"
#include "harness/kinds/kind.hpp"
#include "properties/support/expect.hpp"

namespace ropecheck {

ProductResults run_judged(Session& session, const Call& call, const Tensor& x, const Tensor& v) {
  return ResultJudge(session).expect(call, x, v, session.run(call, x, v));
}

ProductResults run_judged(Session& session, const Call& call) {
  return run_judged(session, call, make_input(session.spec(), call), session.values_for(call));
}

void expect_same_results(Session& session, const ProductResults& a, const ProductResults& b,
                         std::string_view claim) {
  for (const auto& [product, values] : a) {
    // Each call makes its own gate.
    if (product != Product::gate && values.shape().elements() > 0)
      count_bit_difference(session, values, b.at(product), name(product), claim);
  }
}

ProductResults run_script_judged(Session& session, const Case& c) {
  ResultJudge judge(session);
  ProductResults last;
  for (const Call& call : c.calls) {
    const Tensor x = call.carries_data() ? make_input(c.spec, call) : Tensor();
    const Tensor v = session.values_for(call);
    last = judge.expect(call, x, v, session.run(call, x, v));
  }
  return last;
}

std::vector<std::vector<Index>> pieces_of_generation(const Declaration& d, Index tokens,
                                                     Index chunk) {
  // Longer sequences are decoded, and cut into chunks, only this many times.
  constexpr Index kMostCalls = 6;
  const Index step = d.token_multiple;
  const Index prompt = tokens - step * std::min((tokens / step + 1) / 2, kMostCalls);
  std::vector<std::vector<Index>> pieces;
  for (Index begin = 0; begin < tokens; begin = pieces.back().back() + 1) {
    const bool is_last_chunk = std::ssize(pieces) + 1 == kMostCalls;
    const Index of_prompt =
        is_last_chunk ? prompt : std::min(begin + allowed_tokens(d, chunk), prompt);
    pieces.push_back(index_range(begin, begin < prompt ? of_prompt : begin + step));
  }
  return pieces;
}

void check_pieces_by_value(Session& session, const Case& c) {
  const Declaration& d = session.declaration();
  Call call = c.calls.front();
  if (d.writes_cache()) call.slots = slots_of(d, call);
  const Tensor x = make_input(c.spec, call);
  const Tensor v = session.values_for(call);
  const ProductResults prefill = run_judged(session, call, x, v);
  if (call.tokens % d.token_multiple != 0) return;
  for (std::vector<Index> tokens : pieces_of_generation(d, call.tokens, c.chunk)) {
    // Attention needs the tokens before a piece too.
    if (d.attends()) tokens = index_range(0, tokens.back() + 1);
    const Call piece = select(call, Dimension::tokens, tokens);
    if (!session.accepts(piece)) continue;
    const ProductResults alone = run_judged(session, piece, take(x, Dimension::tokens, tokens),
                                            d.takes_v() ? take(v, Dimension::tokens, tokens) : v);
    if (depends_on_length(c.spec.schedule.kind)) continue;
    ProductResults expected;
    for (const auto& [product, values] : prefill)
      expected[product] = take(values, Dimension::tokens, tokens);
    expect_same_results(session, alone, expected, "chunks and decoded tokens equal the prefill");
  }
}

}  // namespace ropecheck
