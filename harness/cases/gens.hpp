// The small generators that all others are composed of. None depends on RapidCheck's size, so that
// the first case of a run can be as hard as the last. None uses rc::gen::exec or operator*, whose
// global state would keep threads from drawing at once. Cases are shrunk by edits, and not through
// their generators, so the commonest combinators here skip RapidCheck's lazy tree of shrinks.
#pragma once

#include <rapidcheck/Gen.h>
#include <rapidcheck/gen/Build.h>
#include <rapidcheck/gen/Container.h>
#include <rapidcheck/gen/Create.h>
#include <rapidcheck/gen/Select.h>
#include <rapidcheck/gen/Transform.h>

#include <functional>

#include "reference/tensor.hpp"

namespace ropecheck::gens {

using rc::Gen;
using rc::gen::build, rc::gen::construct, rc::gen::container, rc::gen::elementOf, rc::gen::just,
    rc::gen::lazy, rc::gen::oneOf, rc::gen::set, rc::gen::weightedElement;

/// A value that has no shrinks, and is taken once.
template <class T>
struct Drawn {
  explicit Drawn(T drawn) : held(std::move(drawn)) {}
  T value() const { return std::move(held); }
  rc::Seq<rc::Shrinkable<T>> shrinks() const { return {}; }

  mutable T held;
};

// Objects, so that argument-dependent lookup does not find RapidCheck's functions too.
inline constexpr auto map = []<class T, class Change>(Gen<T> gen, Change change) {
  using Changed = std::decay_t<std::invoke_result_t<Change, T>>;
  return Gen<Changed>(
      [gen = std::move(gen), change = std::move(change)](const rc::Random& random, int size) {
        return rc::makeShrinkable<Drawn<Changed>>(change(gen(random, size).value()));
      });
};

inline constexpr auto mapcat = []<class T, class Next>(Gen<T> gen, Next next) {
  return std::invoke_result_t<Next, T>(
      [gen = std::move(gen), next = std::move(next)](rc::Random random, int size) {
        const rc::Random rest = random.split();
        return next(gen(random, size).value())(rest, size);
      });
};

template <class T>
Gen<T> weightedOneOf(std::initializer_list<std::pair<std::size_t, Gen<T>>> choices) {
  return mapcat(weightedElement(choices), [](Gen<T>&& chosen) { return std::move(chosen); });
}

/// Both ends are included.
Gen<Index> between(Index lowest, Index highest);
Gen<double> real_between(double lowest, double highest);
Gen<bool> percent(int chance);
Gen<std::uint64_t> seeds();
/// From 0 to `highest`, with each number of bits equally likely.
Gen<Index> of_any_size(Index highest);
/// A power of two from 2^lowest to 2^highest, or one of its neighbours `step` away.
Gen<Index> near_power_of_two(int lowest, int highest, Index step = 1);
/// offset + factor * x.
Gen<Index> scaled(Gen<Index> x, Index factor, Index offset = 0);

template <class T = Index>
Gen<T> one_of(std::initializer_list<std::type_identity_t<T>> choices) {
  return elementOf(std::vector<T>(choices));
}

/// `first` with this percentage, and else `second`.
template <class T>
Gen<T> either(int chance, Gen<T> first, Gen<T> second) {
  if (chance == 0 || chance == 100) return chance == 0 ? second : first;
  return
      [chance, first = std::move(first), second = std::move(second)](rc::Random random, int size) {
        const rc::Random rest = random.split();
        return (static_cast<int>(random.next() % 100) < chance ? first : second)(rest, size);
      };
}

template <class T>
Gen<T> either(int chance, Gen<T> first, std::type_identity_t<T> second) {
  return either(chance, std::move(first), just(std::move(second)));
}

/// Draws more of a value, from what it has so far.
template <class T>
using Refinement = std::function<Gen<T>(const T&)>;

template <class T>
Gen<T> refined(Gen<T> start, const std::vector<Refinement<T>>& steps) {
  for (const Refinement<T>& step : steps) start = mapcat(std::move(start), step);
  return start;
}

/// The value with one member drawn.
template <class T, class Base, class Member>
Gen<T> with(T value, Member Base::*member, Gen<Member> drawn) {
  return map(std::move(drawn), [value = std::move(value), member](Member&& item) {
    T changed = value;
    changed.*member = std::move(item);
    return changed;
  });
}

/// A function of its arguments alone.
template <class T>
T sample(const Gen<T>& gen, const rc::Random::Key& key) {
  return gen(rc::Random(key), rc::kNominalSize).value();
}

}  // namespace ropecheck::gens
