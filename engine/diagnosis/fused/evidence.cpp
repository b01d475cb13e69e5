#include "engine/diagnosis/fused/evidence.hpp"

#include <algorithm>
#include <limits>

#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostEvidenceElements = Index{1} << 21;
constexpr Index kMostOtherElements = Index{1} << 16;

Case with_pattern(Case c, Pattern pattern) {
  for (Call& call : c.calls) call.data = {pattern, call.data.seed};
  return c;
}

}  // namespace

FusedEvidence::FusedEvidence(const Trial& trial, const Symptoms& symptoms) : trial_(trial) {
  trial.target.refresh();
  for (const Case& earlier : symptoms.reproducer.earlier) trial.run(earlier);
  Index room = std::numeric_limits<Index>::max();
  record(symptoms.reproducer.failing, trial.property, room);
  room = kMostEvidenceElements;
  if (!first_wrong_) return;
  std::vector<Case> others = symptoms.others;
  if (symptoms.original) others.insert(others.begin(), *symptoms.original);
  const bool is_live = offers(trial.declaration, Ability::further_calls);
  for (std::size_t i = 0; i < others.size(); ++i) {
    const Case& other = others[i];
    if (other.calls.front().sent_elements(other.spec) > kMostOtherElements) continue;
    // The first keeps the data that failed. Faint heads tell the mistakes with eps apart.
    const bool keeps_data = i == 0 || !is_live || trial.declaration.attends();
    record(
        keeps_data ? other : with_pattern(other, i % 2 == 0 ? Pattern::gaussian : Pattern::faint),
        is_live && i > 0 ? sender() : trial.property, room);
  }
}

void FusedEvidence::record(const Case& c, const Property& property, Index& room) {
  for (Transcript& transcript : transcribe(trial_.target, trial_.conditions, property, c, room)) {
    Coverage coverage;
    const std::optional<Misfit> found = find_misfit(
        transcript, [](Account&) {}, trial_.precision(), coverage);
    if (found) claims_.insert(found->claim);
    if (found && !first_wrong_) first_wrong_ = transcript.calls[found->call];
    (found ? wrong_ : right_).push_back(std::move(transcript));
  }
}

bool FusedEvidence::is_given_by(const FusedRule& rule, bool everywhere) const {
  // A shrunk case is so simple that it may fit a rule by chance.
  if (!everywhere && wrong_.size() < 2) return false;
  Coverage coverage;
  const auto fits = [&](const Transcript& transcript) {
    return !find_misfit(transcript, rule.change, trial_.precision(), coverage);
  };
  // A rule under which anything may happen, as with a division by 0, says nothing.
  return std::ranges::all_of(wrong_, fits) && 4 * coverage.compared > coverage.unverified &&
         (!everywhere || std::ranges::all_of(right_, fits));
}

}  // namespace ropecheck
