#include "engine/diagnosis/fused/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/diagnosis/explanation.hpp"
#include "engine/diagnosis/fused/evidence.hpp"
#include "harness/features/feature.hpp"
#include "harness/features/norm.hpp"
#include "harness/features/paging.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

/// Leaves each head a factor of its own: about the one that gives it the length that it has in `y`.
class AnyFactor final : public Step {
 public:
  AnyFactor(const Tensor& y, double scale) : y_(y), scale_(scale) {}

  void change(Effect& /*effect*/) const override {}

  void precede(BoundedValues& input, const WorkTypes& /*types*/) const override {
    const Index size = input.shape.channels;
    for (Index head = 0; head < input.shape.vectors(); ++head) {
      long double seen = 0;
      long double expected = 0;
      for (Index i = head * size; i < (head + 1) * size; ++i) {
        seen += std::pow(static_cast<long double>(y_.at(0, i)) / scale_, 2);
        expected += std::pow(static_cast<long double>(input.exact[i]), 2);
      }
      const auto factor = static_cast<double>(std::sqrt(seen / expected));
      for (Index i = head * size; i < (head + 1) * size; ++i) {
        input.exact[i] *= factor;
        input.radius[i] *= factor;
      }
      input.common[head] = kRoomForAGain;
      if (!std::isnormal(factor)) input.give_up(head * size, size);
    }
  }

 private:
  static constexpr double kRoomForAGain = 0.5;

  const Tensor& y_;
  double scale_;
};

/// Where V is copied to the cache, it shows which slot a token has gone to.
std::string misplaced_token(const Account& a) {
  const Tensor& memory = a.output.v_cache;
  if (!gives(a.declaration, Product::v_cache) || memory.dtype() != a.v.dtype()) return "";
  const CacheGeometry cache = geometry_of(a.sent(), Product::v_cache);
  const Tensor held = cache.gather(memory, index_range(0, cache.slots()), 1, cache.slots());
  const std::vector<Index> slots = slots_of(a.declaration, a.call);
  for (Index token = 0; token < std::ssize(slots); ++token) {
    const auto is_in = [&](Index slot) {
      return slot >= 0 && std::memcmp(held.data(slot * cache.heads), a.v.data(token * cache.heads),
                                      cache.heads * cache.channels * size_of(cache.dtype)) == 0;
    };
    for (Index slot = 0; slot < cache.slots() && slots[token] >= 0 && !is_in(slots[token]);
         ++slot) {
      if (is_in(slot))
        return fmt::format("the token for slot {} is in slot {}, with blocks of {}", slots[token],
                           slot, cache.block_size);
    }
  }
  return "";
}

void allow_any_factor(Account& a) {
  a.deviation.steps = [&a](Steps& steps, Product product) {
    const Product source = source_of(a.declaration, product);
    if (!norm_of(a.declaration, a.call, source)) return;
    const Steps showing_steps = steps_of(a.declaration, a.call, showing(a.declaration, source));
    const double scale = effect_of(showing_steps, a.spec, a.call.dtype).scale;
    steps.insert(steps.begin() + 1, std::make_shared<AnyFactor>(a.output[source], scale));
  };
}

std::string listed(const std::vector<Product>& products) {
  constexpr std::array kNouns{"q", "k", "V", "the gate", "the cached k", "the cached V"};
  std::string text;
  for (const Product& product : products) {
    const char* joint = &product == &products.back() ? " and " : ", ";
    text += (text.empty() ? "" : joint) + std::string(kNouns.at(static_cast<std::size_t>(product)));
  }
  return text;
}

/// What sets the failing calls apart, by experiment: "the number of tokens is 1". Empty if all
/// fail, or if no such thing is found.
std::string condition_of(const Trial& trial, const Symptoms& symptoms) {
  if (!offers(trial.declaration, Ability::further_calls)) return "";
  Lab lab(trial, symptoms, trial.precision(), Lab::Marking::whole_calls);
  lab.vary();
  return failing_calls(lab).value_or(Domain{}).when();
}

class FusedDiagnosis {
 public:
  FusedDiagnosis(const Trial& trial, const Symptoms& symptoms, const FusedEvidence& evidence)
      : trial_(trial), symptoms_(symptoms), evidence_(evidence) {}

  /// The widest scope comes first, and within it the earliest rule.
  std::optional<Diagnosis> by_a_rule(const FusedRules& rules) const {
    for (const bool all_calls : {true, false}) {
      for (const bool all_products : {true, false}) {
        if (!all_products && evidence_.right_products().empty()) continue;
        const RuleScope scope{all_calls, all_products};
        const auto rule = std::ranges::find_if(
            rules, [&](const FusedRule& each) { return evidence_.is_given_by(each, scope); });
        if (rule != rules.end())
          return Diagnosis{.cause = words_for(scope) + rule->cause, .key = rule->cause};
      }
    }
    return std::nullopt;
  }

  /// ", when the block size is 32", or nothing.
  std::string when() const {
    const std::string condition = condition_of(trial_, symptoms_);
    return condition.empty() ? "" : ", when " + condition;
  }

  std::string what_is_wrong() const {
    if (trial_.declaration.attends()) return "attention's weights are wrong";
    const std::vector<Product> right = evidence_.right_products();
    return fmt::format("the wrong values are in {}{}", listed(evidence_.wrong_products()),
                       right.empty() ? "" : ", and never in " + listed(right));
  }

 private:
  std::string words_for(RuleScope scope) const {
    std::string words;
    if (!scope.all_calls) {
      const std::string condition = condition_of(trial_, symptoms_);
      words = condition.empty() ? "in some calls, " : fmt::format("when {}, ", condition);
    }
    return scope.all_products
               ? words
               : fmt::format("{}in {} alone, ", words, listed(evidence_.wrong_products()));
  }

  const Trial& trial_;
  const Symptoms& symptoms_;
  const FusedEvidence& evidence_;
};

}  // namespace

std::optional<Diagnosis> diagnose_fused_results(const Trial& trial, const Symptoms& symptoms,
                                                bool is_measurable) {
  const Declaration& d = trial.declaration;
  const FusedEvidence evidence(trial, symptoms);
  if (evidence.first_wrong() == nullptr) return std::nullopt;
  const FusedDiagnosis diagnosis(trial, symptoms, evidence);

  FusedRules rules;
  for (const auto add : {add_norm_rules, add_slot_rules, add_scale_rules, add_side_tensor_rules})
    add(d, rules);
  if (!is_measurable) add_hidden_rotation_rules(d, rules);
  if (auto found = diagnosis.by_a_rule(rules)) return found;

  if (const FusedRule rule = truncated_conversion_rule(); evidence.is_given_by(rule, {}))
    return Diagnosis{.cause = rule.cause, .key = rule.cause};

  if (const std::string text = misplaced_token(*evidence.first_wrong()); !text.empty())
    return Diagnosis{
        .measured = fmt::format("{}; {}{}", text, diagnosis.what_is_wrong(), diagnosis.when()),
        .key = "misplaced tokens"};
  const std::string of_factor =
      "each head is weighted and rotated rightly, and the norm's factor is wrong";
  if (d.norm != NormKind::none && d.norm_order == NormOrder::before && !d.attends() &&
      evidence.is_given_by({of_factor, allow_any_factor}, {})) {
    const bool spares_a_side =
        d.takes_k() && std::ranges::count(evidence.wrong_products(), Product::q) == 0;
    return Diagnosis{.cause = of_factor + (spares_a_side && d.norms == Norms::qk ? " in k" : "") +
                              diagnosis.when(),
                     .key = of_factor};
  }
  if (is_measurable && d.norm == NormKind::none) return std::nullopt;
  std::vector<std::string> fitting;
  for (const FusedRule& rule : looser_precisions(d, trial.precision())) {
    if (evidence.is_given_by(rule, {})) fitting.push_back(rule.cause);
  }
  if (!fitting.empty()) {
    return Diagnosis{.measured = fmt::format("its errors are of the size of a rounding; the calls "
                                             "that were tried fit a precision with {}",
                                             fmt::join(fitting, ", or ")),
                     .key = "more rounding"};
  }
  if (is_measurable) return std::nullopt;
  return Diagnosis{.measured = diagnosis.what_is_wrong() + diagnosis.when(),
                   .key = "wrong fused results"};
}

const Feature* fused_feature_needed(const Trial& trial, const Reproducer& reproducer) {
  const auto features = all_features();
  // Padding is a kind of slot, and so goes first.
  const auto found = std::find_if(features.rbegin(), features.rend(), [&](const Feature* feature) {
    Case without = reproducer.failing;
    for (Call& call : without.calls) feature->remove(call);
    return feature->info().is_specialised && without != reproducer.failing &&
           trial.admits(without) && !trial.run_after(reproducer.earlier, without).failure;
  });
  return found == features.rend() ? nullptr : *found;
}

}  // namespace ropecheck
