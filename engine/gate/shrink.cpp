#include "engine/gate/shrink.hpp"

#include <rapidcheck.h>

#include <memory>

#include "engine/gate/edits.hpp"
#include "harness/cases/admission.hpp"
#include "harness/cases/derived_positions.hpp"
#include "harness/cases/oddity.hpp"

namespace ropecheck {
namespace {

/// A case, and the edit that made it. The next search starts there and wraps round, so that edits
/// which have just failed are not all tried again after every step.
struct Candidate {
  std::shared_ptr<const Case> value;
  std::size_t edit = 0;
};

}  // namespace

Shrunk shrink(const Declaration& declaration, const Case& failing,
              const std::function<bool(const Case&)>& still_fails, Seconds budget) {
  const auto deadline = std::chrono::steady_clock::now() + budget;
  const auto candidates_from = [&](const Candidate& parent) {
    const auto edits = std::make_shared<const std::vector<Edit>>(simplifications(*parent.value));
    const auto in_time = [&](std::size_t) { return std::chrono::steady_clock::now() < deadline; };
    const auto apply = [&declaration, parent, edits](std::size_t offset) -> rc::Maybe<Candidate> {
      const std::size_t edit = (parent.edit + offset) % edits->size();
      Case c = *parent.value;
      (*edits)[edit](c);
      derive_positions(declaration, c);
      if (malformation(c) || objection(declaration, c) || became_odd(*parent.value, c) ||
          c == *parent.value)
        return rc::Nothing;
      return Candidate{std::make_shared<const Case>(std::move(c)), edit};
    };
    return rc::seq::mapMaybe(
        rc::seq::takeWhile(rc::seq::range(std::size_t{0}, edits->size()), in_time), apply);
  };
  const auto tree = rc::shrinkable::shrinkRecur(Candidate{std::make_shared<const Case>(failing)},
                                                candidates_from);
  const auto [smallest, steps] =
      rc::shrinkable::findLocalMin(tree, [&](const Candidate& c) { return still_fails(*c.value); });
  return {*smallest.value, static_cast<Index>(steps)};
}

}  // namespace ropecheck
