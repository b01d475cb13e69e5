// A target that validates refuses invalid requests, and touches no memory that it should not.
#include <fmt/core.h>

#include "properties/support/expect.hpp"
#include "properties/support/property.hpp"

namespace ropecheck {
namespace {

Objection why_not_rejection(const Declaration& declaration) {
  if (!declaration.validates) return "the target does not declare that it validates";
  if (recognisable_requests(declaration).empty()) return "the target is given no spec or table";
  return std::nullopt;
}

struct InvalidRequest {
  Call call;
  Spec spec;
  std::optional<Index> table_rows;
  std::string description;
};

InvalidRequest corrupt(const Case& c) {
  InvalidRequest request{c.calls.front(), c.spec};
  std::vector<Index>& positions = request.call.positions;
  int& rotary_dim = request.spec.rotary_dim;
  if (c.invalid == Invalid::negative_position) {
    positions = shifted(positions, -1 - std::ranges::min(positions));
    request.description = "position -1";
  } else if (c.invalid == Invalid::past_table) {
    const Index rows = std::max<Index>(std::ranges::max(positions), 1);
    positions = shifted(positions, rows - std::ranges::max(positions));
    request.table_rows = rows;
    request.description = fmt::format("position {0} with a table of {0} rows", rows);
  } else {
    const int odd = rotary_dim == 2 ? 3 : rotary_dim - 1;
    rotary_dim = c.invalid == Invalid::odd_rotary_dim ? odd : c.spec.head_dim / 2 * 2 + 2;
    request.description =
        fmt::format("rotary_dim {} with head_dim {}", rotary_dim, c.spec.head_dim);
    // A plug-in finds the length of these from rotary_dim.
    if (!request.spec.axis_of.empty()) request.spec.axis_of.resize(request.spec.planes());
    Schedule& schedule = request.spec.schedule;
    for (auto* list : schedule.lists()) {
      if (!list->empty()) list->resize(request.spec.planes(), 1);
    }
  }
  return request;
}

void check_rejection(Session& session, const Case& c) {
  const Call& valid = c.calls.front();
  if (c.invalid == Invalid::none || valid.positions.empty()) return;
  if (c.invalid == Invalid::odd_rotary_dim && c.spec.head_dim < 3) return;
  const Tensor x = make_input(c.spec, valid);
  session.run(valid, x);  // Refusing everything is no validation.

  const InvalidRequest request = corrupt(c);
  ++session.coverage().compared;
  if (session.refuses(request.call, x, request.spec, request.table_rows)) return;
  throw Violation{{FailureKind::accepted,
                   fmt::format("an invalid request is refused ({})", name(c.invalid)),
                   "the kernel accepted " + request.description}};
}

}  // namespace

extern const Property kRejection{
    .name = "rejection",
    .statement = "an odd or oversized rotary_dim, and a position outside the table, are refused",
    .needs_angles = false,
    .needs = {Invariant::direction, Invariant::dtype, Invariant::every_token,
              Invariant::whole_sequences},
    .uses = Ability::invalid_requests,
    .cases = 64,
    .profile = {.invalid = true},
    .inapplicable = why_not_rejection,
    .check = check_rejection,
};

}  // namespace ropecheck
