#include "harness/features/feature.hpp"

#include <algorithm>
#include "harness/cases/gens.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {

Objection Feature::objection(const SentCall& sent) const {
  return is_used(sent.call) && !is_declared(sent.declaration) ? Objection(info_.refusal)
                                                              : std::nullopt;
}

Trait Feature::trait() const {
  return {std::string(info_.name), [this](const SentCall& sent) { return is_used(sent.call); },
          [this](const Declaration& declaration) { return is_declared(declaration); },
          info_.is_specialised ? TraitScope::specialised : TraitScope::call};
}

std::vector<Simplification> Feature::simplifications(const Call&) const {
  return {[this](Call& call) { remove(call); }};
}

void Feature::mutate(const Declaration&, std::uint64_t bits, Call& call) const {
  if (!is_used(call)) return;
  const std::vector<Simplification> all = simplifications(call);
  all[bits % all.size()](call);
}

Trait StandingFeature::trait() const {
  Trait trait = Feature::trait();
  trait.is_in = [this](const SentCall& sent) { return is_declared(sent.declaration); };
  return trait;
}

rc::Gen<Call> StandingFeature::draw(const DrawnCall& drawn) const { return gens::just(drawn.call); }

std::vector<Flag> all_flags() {
  std::vector<Flag> flags;
  for (const Feature* feature : all_features()) {
    if (feature->info().flag) flags.push_back(*feature->info().flag);
  }
  return flags;
}

bool preserves(const Call& call, Invariants invariants) {
  return std::ranges::none_of(all_features(), [&](const Feature* feature) {
    return feature->info().breaks.overlaps(invariants) && feature->is_used(call);
  });
}

const Feature* obstacle_to(const Declaration& declaration, DType dtype, Invariants invariants) {
  for (const Feature* feature : all_features()) {
    if (feature->info().breaks.overlaps(invariants) && feature->is_forced(declaration, dtype))
      return feature;
  }
  return nullptr;
}

bool can_preserve(const Declaration& declaration, DType dtype, Invariants invariants) {
  return obstacle_to(declaration, dtype, invariants) == nullptr;
}

bool can_sample(const Declaration& declaration) {
  return offers(declaration, Ability::features) &&
         std::ranges::none_of(all_features(), [&](const Feature* feature) {
           return feature->info().needs_every_token && feature->is_declared(declaration);
         });
}

Call preserving(Invariants invariants, Call call) {
  for (const Feature* feature : all_features()) {
    if (feature->info().breaks.overlaps(invariants)) feature->remove(call);
  }
  return call;
}

Objection feature_malformation(const Call& call) {
  for (const Feature* feature : all_features()) {
    if (auto found = feature->malformation(call)) return found;
  }
  return std::nullopt;
}

Steps steps_of(const Declaration& declaration, const Call& call, Product product) {
  Steps steps;
  for (const Feature* feature : all_features()) {
    if (auto step = feature->step(declaration, call, product)) steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace ropecheck
