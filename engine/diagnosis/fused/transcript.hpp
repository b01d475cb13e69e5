// What a fused kernel answered, kept so that it can be judged again under other accounts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/diagnosis/fused/account.hpp"
#include "properties/support/trial.hpp"

namespace ropecheck {

/// The calls to one instance.
struct Transcript {
  std::vector<Account> calls;
  std::optional<DType> table_dtype;
};

/// Runs the case, and keeps its calls for as long as `room`, a count of elements, lasts.
std::vector<Transcript> transcribe(Target& target, Conditions conditions, const Property& property,
                                   const Case& c, Index& room);

using CallChange = std::function<void(Account&, std::size_t call)>;

/// The first call whose answer is wrong, once `change` has been made to its account.
std::optional<std::size_t> find_misfit(const Transcript& transcript, const CallChange& change,
                                       const Precision& precision, Coverage& coverage);

}  // namespace ropecheck
