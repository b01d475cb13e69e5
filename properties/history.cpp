// A call's result does not depend on the calls before it.
#include "properties/support/by_value.hpp"
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

void check_history(Session& session, const Case& c) {
  if (c.is_script()) return check_cache_reuse(session, c);
  std::vector<BoundedTensor> inputs;
  std::vector<BoundedTensor> fresh;
  for (const Call& call : c.calls) {
    inputs.emplace_back(make_input(c.spec, call));
    session.follow(call.length());
    fresh.push_back(rotate(session, call, inputs.back()));
    session.close();
  }
  session.hold_results();
  const auto repeat = [&](std::size_t i, std::string_view claim) {
    session.follow(c.calls[i].length());
    expect_same(session, rotate(session, c.calls[i], inputs[i]), fresh[i], claim);
  };
  for (std::size_t i = 0; i < c.calls.size(); ++i)
    repeat(i, "a call after others gives what it gives on a new instance");
  repeat(c.calls.size() - 1, "a repeated call gives the same result");

  // Only other data shows that a buffer is used again.
  Call last = c.calls.back();
  last.data = {Pattern::gaussian, last.data.seed + 1};
  session.run(last, make_input(c.spec, last));

  // State that outlives an instance spoils the first results just as it does the later ones.
  for (std::size_t i = 1; i < c.calls.size(); ++i) {
    session.follow(c.calls[i].length());
    expect_exact(session, c.calls[i], inputs[i].values(), fresh[i].values(),
                 "a call after others is within its bound of the exact value");
  }
}

void check_history_by_value(Session& session, const Case& c) {
  session.hold_results();
  const ProductResults first = run_script_judged(session, c);
  if (c.is_script()) session.close();
  const ProductResults again = run_script_judged(session, c);
  if (!depends_on_length(c.spec.schedule.kind))
    expect_same_results(session, again, first, "repeated calls give the same result");
}

}  // namespace

extern const Property kHistory{
    .name = "history",
    .statement = "a call gives the same result after any others, and leaves their results alone",
    .needs = {Invariant::exact_input, Invariant::dtype, Invariant::unrotated_bits,
              Invariant::every_result},
    .cases = 512,
    .profile = {.views = 20, .several_calls = true, .script = Script::appends},
    .check = check_history,
    .restated = {check_history_by_value},
};

}  // namespace ropecheck
