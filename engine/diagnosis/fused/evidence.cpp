#include "engine/diagnosis/fused/evidence.hpp"

#include <algorithm>
#include <limits>

#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostEvidenceElements = Index{1} << 21;
constexpr Index kMostOtherElements = Index{1} << 16;

std::vector<Product> products_of(const Declaration& d) {
  std::vector<Product> products;
  for (const Product product : all_values<Product>()) {
    if (gives(d, product)) products.push_back(product);
  }
  return products;
}

void judge_only(const std::vector<Product>& judged, Account& a) {
  for (const Product product : all_values<Product>()) {
    if (std::ranges::count(judged, product) == 0) a.deviation.unjudged |= {product};
  }
}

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
    const auto misfit_in = [&](const std::vector<Product>& judged) {
      return find_misfit(
          transcript, [&](Account& a, std::size_t) { judge_only(judged, a); }, trial_.precision(),
          coverage);
    };
    const std::optional<std::size_t> found = misfit_in(products_of(trial_.declaration));
    if (found) {
      transcript.calls.resize(*found + 1);
      if (!first_wrong_) first_wrong_ = transcript.calls.back();
      for (const Product product : right_products()) {
        if (misfit_in({product})) wrong_products_.push_back(product);
      }
    }
    (found ? wrong_ : right_).push_back(std::move(transcript));
  }
  std::ranges::sort(wrong_products_);
}

std::vector<Product> FusedEvidence::right_products() const {
  std::vector<Product> products = products_of(trial_.declaration);
  std::erase_if(products,
                [&](Product each) { return std::ranges::count(wrong_products_, each) > 0; });
  return products;
}

bool FusedEvidence::is_given_by(const FusedRule& rule, RuleScope scope) const {
  // A shrunk case is so simple that it may fit a rule by chance.
  if (!scope.all_calls && wrong_.size() < 2) return false;
  Coverage coverage;
  const auto fits_from = [&](const Transcript& transcript, std::size_t first_call) {
    const auto change = [&](Account& a, std::size_t call) {
      if (call >= first_call) rule.change(a);
      if (!scope.all_products) judge_only(wrong_products_, a);
    };
    return !find_misfit(transcript, change, trial_.precision(), coverage);
  };
  const auto fits = [&](const Transcript& transcript) {
    const std::size_t last = transcript.calls.size() - 1;
    return fits_from(transcript, 0) ||
           (!scope.all_calls && last > 0 && fits_from(transcript, last));
  };
  // A rule under which anything may happen, as with a division by 0, says nothing.
  return std::ranges::all_of(wrong_, fits) && 4 * coverage.compared > coverage.unverified &&
         (!scope.all_calls || std::ranges::all_of(right_, fits));
}

}  // namespace ropecheck
