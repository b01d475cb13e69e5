#include <algorithm>
#include <cmath>

#include "harness/cases/oddity.hpp"
#include "properties/generators/parts.hpp"

namespace ropecheck::gens {
namespace {

constexpr int kSpecAttempts = 1000;
constexpr int kOrdinaryAttempts = 40;

Gen<double> bases() {
  // Mostly not an f32, as a base that was scaled at run time is not.
  const auto odd = [](Index millionths, Index exponent) {
    return std::ldexp(1 + static_cast<double>(millionths) / 1e6, static_cast<int>(exponent));
  };
  static const auto all =
      either(70, one_of<double>({1e4, 1e4, 1e4, 5e5, 5e5, 1e6, 1e6, 1e7, 1.5e5, 100, 5e6, 8e6}),
             rc::gen::apply(odd, between(0, 999'999), between(1, 27)));
  return all;
}

template <class Enum>
bool is_common(Enum value) {
  if constexpr (requires { make_rules(value); }) return rule_of(value).is_common;
  return value == Enum{};
}

/// The common choices keep a good share however many are declared.
template <class Enum>
Gen<Enum> among(const std::vector<Enum>& declared, int common_percent) {
  if (declared.size() == 1) return just(declared.front());
  std::vector<Enum> common;
  std::ranges::copy_if(declared, std::back_inserter(common), is_common<Enum>);
  return either(common.empty() ? 0 : common_percent, elementOf(common), elementOf(declared));
}

Gen<Spec> candidates(const CaseRequest& request) {
  const Declaration& d = request.declaration;
  const auto arranged = build(
      head_sizes(request), set(&Spec::base, bases()), set(&Spec::pairing, among(d.pairings, 40)),
      set(&Spec::sign, among(d.signs, 60)), set(&Spec::axes, among(d.axes, 55)));
  return refined(arranged, {[&d](const Spec& spec) {
                              return spec.rotary_dim < spec.head_dim
                                         ? with(spec, &Spec::window, among(d.windows, 20))
                                         : just(spec);
                            },
                            [&d](const Spec& spec) { return with_shared_planes(d, spec); },
                            [request](const Spec& spec) {
                              return rule_of(spec.axes).takes_schedules
                                         ? with_schedule(request, spec)
                                         : just(spec);
                            }});
}

Objection problem_with(const Declaration& declaration, const Spec& spec) {
  try {
    validate(spec);
  } catch (const InputError& error) {
    return error.what();
  }
  return objection(declaration, spec);
}

/// Not all declared choices go together, as xPos and several axes do not. rc::gen::suchThat would
/// give up sooner, and not say why.
Gen<Spec> admitted(const CaseRequest& request, const Gen<Spec>& drawn, int attempts) {
  return mapcat(drawn, [request, drawn, attempts](const Spec& spec) {
    const Declaration& d = request.declaration;
    const Objection problem = problem_with(d, spec);
    if (problem && attempts == 1) throw InputError("the declaration allows no spec: " + *problem);
    // With few declared positions, only an odd context lets a schedule show.
    const bool is_too_odd =
        !request.may_be_odd && attempts > kSpecAttempts - kOrdinaryAttempts && oddity(spec);
    const bool is_too_short =
        request.scale == CaseScale::sweep && attempts > kSpecAttempts / 2 && !problem &&
        highest_position(d, spec) < std::min(d.max_position, kSweptPositions - 1);
    return problem || is_too_odd || is_too_short ? admitted(request, drawn, attempts - 1)
                                                 : just(spec);
  });
}

}  // namespace

Gen<Spec> specs(const CaseRequest& request) {
  const Declaration& declaration = request.declaration;
  return declaration.spec ? just(*declaration.spec)
                          : admitted(request, candidates(request), kSpecAttempts);
}

}  // namespace ropecheck::gens
