// What a kernel was given and what it returned, one tensor at a time.
#pragma once

#include <deque>

#include "properties/support/trial.hpp"

namespace ropecheck {

/// The stored parts go from what a cache returned before to what it returns now.
enum class Part { q, k, v, stored_keys, stored_values };
constexpr auto names(Part) { return name_list("q", "k", "V", "stored keys", "stored values"); }

constexpr bool is_q_or_k(Part part) { return part == Part::q || part == Part::k; }
/// q and k go through the same code, and so show the same mistakes.
constexpr bool are_alike(Part a, Part b) { return a == b || (is_q_or_k(a) && is_q_or_k(b)); }

struct Observation {
  const Declaration* declaration;
  Spec spec;
  Call call;
  Part part = Part::q;
  Index stored = 0;              ///< Tokens that a cache held before the call.
  Index settled = 0;             ///< The length that applied to the call.
  std::vector<Index> positions;  ///< For stored keys, how far they should have moved.
  Tensor x;
  Tensor y;
  Delivery delivery;
  std::vector<Call> removals;  ///< Truncations and shifts since the previous call with data.
  Tensor before_removals;      ///< Of a stored part.
  const Observation* previous = nullptr;  ///< The same part of the last call on this instance.
  const Observation* sibling = nullptr;   ///< k for q, and q for k.

  Index length() const { return (call.positions.empty() ? stored : 0) + call.length(); }
};

/// A deque, so that `previous` and `sibling` stay valid.
using Observations = std::deque<Observation>;

/// Runs the case, and adds what its calls show. The largest calls are left out.
Outcome observe(Target& target, Conditions conditions, const Property& property, const Case& c,
                Observations& seen);

/// Makes a case's calls and judges nothing, but for the memory if it audits.
const Property& sender(Audit audit = Audit::off);

/// The calls that led to an observation, as a case for the sender.
Case transcript_of(const Observation& last);

}  // namespace ropecheck
