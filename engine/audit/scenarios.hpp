// The families of scenarios, which are an audit's properties.
#pragma once

#include <span>

#include "engine/audit/watched_model.hpp"
#include "harness/cases/admission.hpp"
#include "harness/cases/gens.hpp"

namespace ropecheck::audit {

/// What the scenarios are drawn for.
struct Subject {
  const ModelTraits& traits;
  Index last_position = 0;
  /// The lengths beyond which some layer's rotation changes.
  std::vector<Index> switches;
};

struct Family {
  enum Needs : unsigned { nothing = 0, cache = 1, generate = 2, positions = 4, a_switch = 8 };

  std::string_view name;
  std::string_view summary;
  unsigned needs;
  rc::Gen<Scenario> (*scenarios)(const Subject&, Index index);

  Objection why_not(const Subject& subject) const;
};

std::span<const Family> families();
/// Throws InputError.
const Family& find_family(std::string_view name);

Scenario generate_scenario(const Family& family, const Subject& subject, std::uint64_t seed,
                           Index index);

/// Well-formed ones, with the boldest first.
std::vector<Scenario> simpler_scenarios(const Scenario& scenario);

}  // namespace ropecheck::audit
