// A feature of a call is one file in this folder, which declares, validates, draws, shrinks,
// mutates, describes, counts and stages it. table.hpp has its fields.
#pragma once

#include "harness/cases/admission.hpp"
#include "harness/cases/operands.hpp"
#include "harness/cases/products.hpp"
#include "harness/cases/scale.hpp"
#include "harness/cases/traits.hpp"
#include "reference/normal_form.hpp"

namespace ropecheck {

/// The part of a call that a feature belongs to, and so is drawn, shrunk and described with.
enum class FeaturePart { shape, types, contents };

/// A feature that is only on or off. Waivers and diagnosis take it up with no more said.
struct Flag {
  std::string_view name;
  bool CallFeatures::*member;
};

struct FeatureInfo {
  std::string_view name;     ///< As a result lists it.
  std::string_view noun;     ///< To follow "the case has".
  std::string_view refusal;  ///< For a call that uses it, on a target that does not declare it.
  FeaturePart part;
  Invariants breaks = {};
  std::optional<Flag> flag = std::nullopt;
  /// Why a property that needs what it breaks is skipped, for a target that always uses it.
  std::string_view obstacle = "it needs an output of the input's type";
  /// Few kernels have it, and a result does not list it as missing from the others.
  bool is_specialised = false;
  /// It must know every token that is sent, so no call with it can be sampled.
  bool needs_every_token = false;
  bool goes_with_attention = false;
};

using Simplification = std::function<void(Call&)>;

/// A call that is being drawn. The generator that a feature returns may keep only the declaration.
struct DrawnCall {
  const Declaration& declaration;
  const Spec& spec;
  CaseScale scale;
  const Call& call;
  bool needs_distinct_angles = false;  ///< Rounding errors repeat wherever an angle does.
};

class Feature {
 public:
  explicit Feature(FeatureInfo info) : info_(info) {}
  virtual ~Feature() = default;

  const FeatureInfo& info() const { return info_; }

  // In a declaration. The first two throw InputError.
  virtual void read(const ropecheck_plugin&, Declaration&) const {}
  virtual void validate(const Declaration&) const {}
  virtual bool is_declared(const Declaration& declaration) const = 0;
  /// Whether it applies to every call of the target in this dtype.
  virtual bool is_forced(const Declaration&, DType) const { return false; }

  // In a call.
  virtual bool is_used(const Call& call) const = 0;
  virtual void remove(Call& call) const = 0;
  virtual Objection malformation(const Call&) const { return std::nullopt; }
  virtual Objection objection(const SentCall& sent) const;
  /// A phrase, for a call that uses it.
  virtual std::string describe(const Call& call) const = 0;
  /// How a run counts it.
  virtual Trait trait() const;

  // In a search.
  /// For a target that declares it: the call, with the feature in a share of the draws.
  virtual rc::Gen<Call> draw(const DrawnCall& drawn) const = 0;
  /// For a call that uses it, the boldest first.
  virtual std::vector<Simplification> simplifications(const Call& call) const;
  /// Changes it as the random `bits` say. The result may be malformed, or outside the declaration.
  virtual void mutate(const Declaration& declaration, std::uint64_t bits, Call& call) const;
  /// `part` has just been made of these rows or tokens of `whole`.
  virtual void follow_selection(const Call& /*whole*/, Dimension,
                                std::span<const Index> /*indices*/, Call& /*part*/) const {}
  /// The call has just been given another batch, or another number of tokens.
  virtual void follow_resize(Call&) const {}

  // On its way to the kernel.
  /// Its step toward one product. Null if it has none.
  virtual std::shared_ptr<const Step> step(const Declaration&, const Call&, Product) const {
    return {};
  }
  virtual void add_operands(const SentCall&, AddedOperands&) const {}

 private:
  FeatureInfo info_;
};

/// A feature without parameters, of which a call says nothing.
class StandingFeature : public Feature {
 public:
  using Feature::Feature;

  bool is_used(const Call&) const final { return false; }
  void remove(Call&) const final {}
  std::string describe(const Call&) const final { return ""; }
  Trait trait() const final;
  rc::Gen<Call> draw(const DrawnCall& drawn) const final;
};

std::vector<Flag> all_flags();

/// Whether no feature of the call breaks any of these.
bool preserves(const Call& call, Invariants invariants);
/// Whether the target takes some call in this dtype that preserves them.
bool can_preserve(const Declaration& declaration, DType dtype, Invariants invariants);
/// Whether this call to this target does.
inline bool preserves(const Declaration& declaration, const Call& call, Invariants invariants) {
  return preserves(call, invariants) && can_preserve(declaration, call.dtype, invariants);
}
/// The first feature that keeps it from doing so, or null.
const Feature* obstacle_to(const Declaration& declaration, DType dtype, Invariants invariants);
/// Whether the target can be sent more tokens than are judged.
bool can_sample(const Declaration& declaration);
/// The call without the features that break any of them.
Call preserving(Invariants invariants, Call call);

/// The first thing that a feature finds wrong with the call.
Objection feature_malformation(const Call& call);

/// What the kernel is asked to do on the way to a product, besides rotating.
Steps steps_of(const Declaration& declaration, const Call& call, Product product);
inline Steps steps_of(const Declaration& declaration, const Call& call, Side side) {
  return steps_of(declaration, call, side == Side::query ? Product::q : Product::k);
}
inline DType dtype_of(const Declaration& declaration, const Call& call, Product product) {
  return effect_of(steps_of(declaration, call, product), {}, call.dtype).dtype;
}

}  // namespace ropecheck
