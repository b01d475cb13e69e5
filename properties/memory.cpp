// A kernel writes all of its output and nothing else, and reads only its inputs. A stray read
// either touches a guard page or brings a NaN into the result.
#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"
#include "properties/support/results.hpp"

namespace ropecheck {
namespace {

void check_memory(Session& session, const Case& c) {
  Call call = c.calls.front();

  const BoundedTensor x(make_input(c.spec, call));
  for (const Guard guard : all_values<Guard>()) {
    call.storage.guard = guard;
    const Output output = session.run(call, x.values(), Audit::on);
    if (needs_result_judge(session.declaration(), call)) {
      ResultJudge(session).expect(call, x.values(), session.values_for(call), output);
    } else {
      bounded_result(session, x, output.rotated(), judged_call(call));
    }
    session.coverage().compared += x.shape().elements();
  }
}

}  // namespace

extern const Property kMemory{
    .name = "memory",
    .statement = "all of the output is written, nothing else is, and nothing outside is read",
    .needs_angles = false,
    .needs = {Invariant::every_token},
    .uses = Ability::own_memory,
    .cases = 1024,
    .profile = {.views = 60},
    .check = check_memory,
};

}  // namespace ropecheck
