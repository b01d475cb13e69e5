#include "fuzz/mutator.hpp"

#include <algorithm>
#include <cmath>

#include "harness/cases/derived_positions.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/oddity.hpp"
#include "harness/cases/resize.hpp"
#include "properties/generators/generator.hpp"

namespace ropecheck::fuzz {
namespace {

constexpr int kMutationAttempts = 16;
constexpr Index kLargestSize = 4096;
constexpr Index kMostElements = Index{1} << 16;
constexpr Index kMostGivenValues = 256;
constexpr Index kMostCalls = 12;

/// Filling this many entries of a table takes about as long as judging one element.
constexpr Index kTableEntriesPerElement = 64;

class Mutator {
 public:
  Mutator(const Scope& scope, std::uint64_t seed, std::span<const Comparison> comparisons)
      : scope_(scope), seed_(seed), comparisons_(comparisons) {}

  /// Nothing if this attempt left the scope.
  std::optional<Input> attempt(const Input* parent) {
    declaration_ = parent != nullptr ? scope_.admit(*parent) : nullptr;
    call_ = 0;
    kept_.reset();
    if (declaration_ == nullptr || below(25) == 0) {
      declaration_ = &any_of(scope_.declarations);
      input_.property = &any_property();
      if (input_.property->why_not(*declaration_)) return std::nullopt;
      input_.c = generated(*declaration_);
    } else {
      input_ = *parent;
      before_ = &parent->c;
      call_ = below(std::ssize(input_.c.calls));
      using M = Mutator;
      static constexpr std::array kMutations{
          &M::change_size,        &M::change_size,      &M::change_size,     &M::change_size,
          &M::meet_comparison,    &M::meet_comparison,  &M::meet_comparison, &M::change_positions,
          &M::change_positions,   &M::change_data,      &M::change_data,     &M::change_value,
          &M::change_types,       &M::change_parameter, &M::change_property, &M::change_calls,
          &M::change_arrangement, &M::borrow,           &M::change_feature};
      (this->*any_of(kMutations))();
      derive_positions(*declaration_, input_.c);
      if (!malformation(input_.c) && became_odd(parent->c, input_.c)) return std::nullopt;
    }
    if (malformation(input_.c)) return std::nullopt;
    cut_down();
    derive_positions(*declaration_, input_.c);
    const bool small = cost() <= kMostElements && std::ssize(input_.c.calls) <= kMostCalls;
    return small && scope_.admit(input_) != nullptr ? std::optional(std::move(input_))
                                                    : std::nullopt;
  }

 private:
  Index below(Index end) {
    return static_cast<Index>(mix(seed_, ++draws_) % static_cast<std::uint64_t>(end));
  }

  template <class Range>
  auto any_of(const Range& range) -> decltype(range[0]) {
    return range[below(std::ssize(range))];
  }

  template <Named Enum>
  Enum any() {
    return static_cast<Enum>(below(std::ssize(names(Enum{}))));
  }

  Call& call() { return input_.c.calls[call_]; }

  /// As often as the gate runs it.
  const Property& any_property() {
    for (;;) {
      const Property& property = find_property(any_of(scope_.properties));
      if (below(all_properties().front()->cases) < property.cases) return property;
    }
  }

  Case generated(const Declaration& declaration) {
    return generate_case(declaration, *input_.property, seed_, ++draws_, CaseScale::ordinary);
  }

  /// A neighbour of `old`, a constant of the kernel's, or any number up to `usual`.
  Index number_near(Index old, Index usual) {
    const Index choice = below(10);
    if (choice < 3 && !comparisons_.empty())
      return any_of(comparisons_).constant + (below(4) == 0 ? below(3) - 1 : 0);
    if (choice == 3) return old + below(5) - 2;
    return choice == 4 ? old * 2 : below(usual + 1);
  }

  void change_size() {
    kept_ = any<CaseExtent>();
    const Index old = size_in(input_.c, call_, *kept_);
    Index value = number_near(old, below(4) == 0 ? 256 : (counts_channels(*kept_) ? 128 : 48));
    if (counts_channels(*kept_)) value += value % 2;
    if (*kept_ == CaseExtent::head_dim && !declaration_->head_dims.empty())
      value = any_of(declaration_->head_dims);
    set_size(*kept_, value);
  }

  void set_size(CaseExtent size, Index value) {
    kept_ = size;
    const Index tokens =
        value * call().batch * call().tokens / std::max<Index>(size_in(input_.c, call_, size), 1);
    if (value >= 0 && value <= kLargestSize && tokens <= kMostElements)
      resize(input_.c, call_, size, value);
  }

  /// A compiler may test several conditions without a branch, so that coverage shows no step
  /// between.
  void meet_comparison() {
    for (Index count = 1 + below(3); count > 0 && !malformation(input_.c); --count)
      meet_one_comparison();
  }

  /// Where the kernel compared one of the case's numbers with a constant, makes them equal.
  void meet_one_comparison() {
    std::vector<std::function<void()>> ways;
    for (const Comparison compared : comparisons_) {
      if (compared.constant == compared.value) continue;
      for (const CaseExtent size : all_values<CaseExtent>()) {
        if (size_in(*before_, std::min(call_, before_->calls.size() - 1), size) == compared.value)
          ways.emplace_back([=, this] { set_size(size, compared.constant); });
      }
      if (!call().positions.empty() && call().positions.back() == compared.value)
        ways.emplace_back([=, this] {
          call().positions = shifted(call().positions, compared.constant - compared.value);
        });
    }
    ways.empty() ? change_size() : any_of(ways)();
  }

  /// One position gets a new value, and its row or the whole call may move with it.
  void change_positions() {
    std::vector<Index>& positions = call().second_positions.empty() || below(2) == 0
                                        ? call().positions
                                        : call().second_positions;
    if (positions.empty()) return change_parameter();
    const Index chosen = below(std::ssize(positions));
    const Index old = positions[chosen];
    const Index value = below(8) == 0 ? -old : number_near(old, Index{1} << below(32));
    const Index length = any_of(std::array{Index{1}, call().tokens, std::ssize(positions)});
    const auto begin = positions.begin() + chosen / length * length;
    std::for_each(begin, begin + length, [&](Index& position) { position += value - old; });
  }

  void change_data() {
    const Pattern pattern = below(2) == 0 ? call().data.pattern : any<Pattern>();
    if (pattern == Pattern::given) return change_value();
    call().data = {pattern, static_cast<std::uint64_t>(below(Index{1} << 32))};
  }

  /// A special value, or a small step, by which the fuzzer climbs toward a larger error.
  void change_value() {
    const Index count = call().shape(input_.c.spec).elements();
    if (count == 0 || count > kMostGivenValues || !call().carries_data()) return change_size();
    give_values(call(), make_input(input_.c.spec, call()));
    const DType dtype = call().dtype;
    double& value = call().data.values[below(count)];
    const double step = std::ldexp(value, -static_cast<int>(below(format_of(dtype).digits)));
    const std::array choices{value + step,
                             value - step,
                             value + step,
                             value - step,
                             -value,
                             0.0,
                             1.0,
                             smallest_subnormal(dtype),
                             smallest_normal(dtype),
                             largest_finite(dtype),
                             std::numeric_limits<double>::infinity(),
                             std::numeric_limits<double>::quiet_NaN()};
    value = round_to(dtype, any_of(choices));
  }

  void change_types() {
    const DType dtype = any_of(declaration_->dtypes);
    for (Call& each : input_.c.calls) {
      if (input_.c.is_script() || &each == &call()) each.dtype = dtype;
    }
    if (below(3) == 0)
      call().storage.in_place = declaration_->in_place == InPlace::may && !call().storage.in_place;
  }

  void change_feature() {
    std::vector<const Feature*> features;
    std::ranges::copy_if(all_features(), std::back_inserter(features), [&](const Feature* feature) {
      return !feature->info().is_specialised || feature->is_declared(*declaration_);
    });
    any_of(features)->mutate(*declaration_, mix(seed_, ++draws_), call());
  }

  void change_parameter() {
    Case& c = input_.c;
    Storage& storage = call().storage;
    View& view = (below(2) == 0 ? storage.inputs : storage.outputs)
                     .at(below(static_cast<Index>(declaration_->input_count())));
    std::vector<Index*> numbers{&c.shift, &c.chunk, &c.focus.at(below(4))};
    if (!call().carries_data()) numbers = {&call().keep, &call().count};
    if (input_.property->profile.views > 0) numbers = {&view.gap, &view.padding.at(below(4))};
    Index& number = *any_of(numbers);
    number = number_near(number, 32);
  }

  void change_property() {
    input_.property = &any_property();
    if (!input_.property->profile.several_calls && !input_.c.is_script())
      input_.c.calls = {Call(call())};
    call_ = 0;
    call() = preserving(input_.property->needs_of(*declaration_), call());
    input_.c.invalid = input_.property->profile.invalid ? any<Invalid>() : Invalid::none;
  }

  /// Repeats the call, which then is the one to change. One call alone becomes a case of `history`.
  void repeat_call() {
    if (!input_.c.is_script() && !input_.property->profile.several_calls) {
      input_.property = &find_property("history");
      call() = preserving(input_.property->needs_of(*declaration_), call());
    }
    const Call repeated = call();
    input_.c.calls.insert(input_.c.calls.begin() + static_cast<Index>(++call_), repeated);
  }

  void change_calls() {
    std::vector<Call>& calls = input_.c.calls;
    if (calls.size() == 1 || below(3) == 0) {
      repeat_call();
      return below(2) == 0 ? meet_comparison() : change_size();
    }
    std::swap(call(), calls[below(std::ssize(calls))]);
    if (below(2) == 0) calls.pop_back();
    call_ = 0;
  }

  void change_arrangement() {
    Spec& spec = input_.c.spec;
    if (below(2) == 0) spec.pairing = any_of(declaration_->pairings);
    if (below(3) == 0) spec.sign = any_of(declaration_->signs);
    if (below(3) == 0 && spec.rotary_dim < spec.head_dim)
      spec.window = any_of(declaration_->windows);
    if (below(3) == 0) spec.base *= std::exp2(static_cast<double>(below(129) - 64) / 16);
  }

  /// Takes a part of what the gate's generators draw for the same spec, or for the same head.
  void borrow() {
    Case& c = input_.c;
    Declaration alike = *declaration_;
    const Index part = below(3);
    if (part == 0) {
      alike.head_dims = {c.spec.head_dim};
      const Case donor = generated(alike);
      if (donor.spec.axis_count() == c.spec.axis_count()) c.spec = donor.spec;
      return;
    }
    alike.spec = c.spec;
    const Case donor = generated(alike);
    if (part == 1) {
      c = donor;
      call_ = 0;
      return;
    }
    call().storage = donor.calls.front().storage;
    c.table_dtype = donor.table_dtype;
  }

  Index cost() const {
    Index elements = 0;
    for (const Call& each : input_.c.calls) {
      elements += each.sent_elements(input_.c.spec);
      if (indexes_by_position(declaration_->angles))
        elements += std::min(each.length(), kPositionLimit) * input_.c.spec.planes() /
                    kTableEntriesPerElement;
    }
    return elements;
  }

  /// Small cases are fast. The size that was just set is spared, and so is one other, since a fault
  /// may need two to meet.
  void cut_down() {
    if (input_.property->profile.gaussian_sample) return;
    const Index wanted = Index{1} << (below(128) == 0 ? 15 : 7 + below(4));
    std::vector sizes{CaseExtent::tokens, CaseExtent::batch, CaseExtent::q_heads};
    if (declaration_->head_dims.empty() && !declaration_->spec && kept_ != CaseExtent::rotary_dim)
      sizes.push_back(CaseExtent::head_dim);
    std::erase(sizes, kept_ == CaseExtent::k_heads ? CaseExtent::q_heads : kept_);
    const bool spares_two = kept_.has_value() && below(2) == 0;
    if (spares_two)
      std::erase_if(sizes, [&](CaseExtent size) {
        return std::ranges::count(comparisons_, size_in(input_.c, call_, size),
                                  &Comparison::constant) > 0;
      });
    while (cost() > wanted && std::ssize(sizes) > (spares_two ? 1 : 0)) {
      const CaseExtent size = any_of(sizes);
      std::erase(sizes, size);
      const Index least = size == CaseExtent::head_dim ? 4 : 1;
      for (std::size_t i = 0; i < input_.c.calls.size(); ++i) {
        const Index fitting = size_in(input_.c, i, size) * wanted / std::max(cost(), wanted);
        if (cost() > wanted && size_in(input_.c, i, size) > least)
          resize(input_.c, i, size, std::max(fitting / least * least, least));
      }
    }
  }

  const Scope& scope_;
  std::uint64_t seed_;
  std::span<const Comparison> comparisons_;
  Index draws_ = 0;
  // The state of one attempt.
  const Declaration* declaration_ = nullptr;
  const Case* before_ = nullptr;
  Input input_;
  std::size_t call_ = 0;
  std::optional<CaseExtent> kept_;
};

}  // namespace

Input mutate(const Scope& scope, const Input* parent, std::uint64_t seed,
             std::span<const Comparison> comparisons) {
  Mutator mutator(scope, seed, comparisons);
  for (int attempt = 0; attempt < kMutationAttempts * kMutationAttempts * kMutationAttempts;
       ++attempt) {
    if (auto child = mutator.attempt(attempt < kMutationAttempts ? parent : nullptr))
      return std::move(*child);
  }
  throw InputError("the declaration allows no case that is small enough to fuzz");
}

}  // namespace ropecheck::fuzz
