// What a call can exercise. A result names each trait that no call had, and why.
#pragma once

#include "harness/cases/case.hpp"
#include "harness/cases/declaration.hpp"

namespace ropecheck {

struct SentCall {
  const Declaration& declaration;
  const Spec& spec;
  const Call& call;

  Index tokens() const { return call.batch * call.sent_tokens(); }
  Index query_vectors() const { return tokens() * call.q_heads; }
};

/// What decides whether a run can have a trait, besides the declaration.
enum class TraitScope {
  call,
  spec,          ///< A model fixes it.
  several_axes,  ///< Of the spec, and only where there are several axes.
  big_call,      ///< Fuzzed calls are too small.
  long_call,     ///< Fuzzed calls are too small, and the quick level has it only for a rotation.
  specialised,   ///< It is missed only where it is declared.
  huge_call,     ///< Only the deep level has it, and only with enough memory.
};

struct Trait {
  std::string name;
  std::function<bool(const SentCall&)> is_in;
  std::function<bool(const Declaration&)> is_declared = [](const Declaration&) { return true; };
  TraitScope scope = TraitScope::call;
};

/// A call without tokens has this trait and no other.
constexpr std::string_view kEmptyTrait = "empty tensors";

constexpr std::size_t kTraitLimit = 64;
const std::vector<Trait>& all_traits();

}  // namespace ropecheck
