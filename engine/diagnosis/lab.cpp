#include "engine/diagnosis/lab.hpp"

#include <numeric>

#include "engine/diagnosis/variations.hpp"
#include "harness/cases/derived_positions.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/kinds/stored_tokens.hpp"

namespace ropecheck {
namespace {

/// A variation may be this large, or else twice as large as the failing case.
constexpr Index kMostElementsVaried = Index{1} << 14;
/// Of a failing case that is larger, each size is tried at a few values only.
constexpr Index kMostElementsScanned = Index{1} << 16;
/// Reached only where each call compiles, or hangs.
constexpr Seconds kLabTime{30};
/// Of a table that has all its rows: for the failing case, and as with its elements for a
/// variation.
constexpr Index kMostTableEntries = Index{1} << 23;
constexpr Index kMostTableEntriesVaried = Index{1} << 20;
constexpr int kMixes = 40;
constexpr int kMostProbes = 1500;
constexpr int kRunsCompared = 3;

Index elements_of(const Case& c) {
  Index elements = 0;
  for (const Call& call : c.calls) elements += call.carries_data() ? call.sent_elements(c.spec) : 0;
  return elements;
}

Index table_entries_of(const Case& c) {
  return std::ranges::max(c.calls, {}, &Call::length).length() * c.spec.planes();
}

}  // namespace

TableRows table_rows_to_measure(Trial trial, const Reproducer& reproducer) {
  const FailureKind kind = reproducer.failure.kind;
  if (!indexes_by_position(trial.declaration.angles) || kind == FailureKind::hang ||
      reproducer.failing.invalid != Invalid::none ||
      table_entries_of(reproducer.failing) > kMostTableEntries)
    return TableRows::named;
  std::array<Observations, 2> seen;
  for (const TableRows rows : {TableRows::named, TableRows::all}) {
    trial.conditions.table_rows = rows;
    if (rows == TableRows::all || is_wrong_output(kind))
      observe(trial.target, trial.conditions, trial.property, reproducer.failing,
              seen.at(static_cast<std::size_t>(rows)));
  }
  const bool is_wrong = std::ranges::any_of(seen.back(), [&](const Observation& each) {
    return !Interpretation(each, trial.precision()).fits();
  });
  return is_wrong && !std::ranges::equal(seen.front(), seen.back(), {}, &Observation::y,
                                         &Observation::y)
             ? TableRows::all
             : TableRows::named;
}

Lab::Lab(const Trial& trial, const Symptoms& symptoms, const Precision& precision, Marking marking)
    : trial_(trial),
      symptoms_(symptoms),
      precision_(precision),
      roomy_(symptoms.reproducer.failing) {
  has_wrong_output_ = marking == Marking::elements;
  const Reproducer& reproducer = symptoms.reproducer;
  const FailureKind kind = reproducer.failure.kind;
  const bool is_live = offers(trial.declaration, Ability::further_calls);
  trial.target.refresh();
  for (const Case& earlier : reproducer.earlier) trial.run(earlier);
  if (has_wrong_output_ &&
      (is_wrong_output(kind) || kind == FailureKind::memory || has_whole_tables()))
    run(reproducer.failing, trial.property);
  for (const Specimen& each : evidence_) {
    // A kernel with two mistakes may show one in q and k, and the other in V or in stored keys.
    if (each.is_wrong() &&
        (suspects_.empty() || are_alike(each.asked.seen.part, suspects_.front()->asked.seen.part)))
      suspects_.push_back(&each);
  }
  has_wrong_output_ = !suspects_.empty();
  if (has_wrong_output_ && is_live && isolate(suspects_.front()->asked.seen)) enrich();
  const bool is_relation = is_wrong_output(kind) && marking == Marking::elements;
  if (has_wrong_output_ || is_relation || !reproducer.earlier.empty()) return;
  evidence_.clear();
  for (const Property* carrier : {&sender(Audit::on), &trial.property}) {
    carrier_ = carrier;
    // If the failure needs its values, or luck, then every other size would seem to cure it.
    if (keep_first({with_data(Pattern::gaussian, 1)}) &&
        keep_first({with_data(Pattern::gaussian, 2)})) {
      small_ = roomy_;
      return;
    }
    evidence_.clear();
    tried_.clear();
  }
}

Case Lab::edited(Case c, const Edit& edit) const {
  edit(c);
  derive_positions(trial_.declaration, c);
  return c;
}

const Specimen* Lab::run(const Case& c, const Property& property) {
  const Index most = std::max(kMostElementsVaried, 2 * elements_of(symptoms_.reproducer.failing));
  const Index most_entries =
      std::max(kMostTableEntriesVaried, 2 * table_entries_of(symptoms_.reproducer.failing));
  if (!trial_.admits(c) ||
      (&property == &trial_.property && property.why_not(trial_.declaration, c)) ||
      elements_of(c) > most || (has_whole_tables() && table_entries_of(c) > most_entries) ||
      std::ranges::count(tried_, c) > 0 || elements_left_ < 0 || deaths_left_ == 0 ||
      std::chrono::steady_clock::now() - start_ > kLabTime)
    return nullptr;
  elements_left_ -= elements_of(c);
  if (&property == carrier_) tried_.push_back(c);
  const Specimen* wrong = nullptr;
  if (has_wrong_output_) {
    const std::size_t first = seen_.size();
    observe(trial_.target, trial_.conditions, property, c, seen_);
    for (std::size_t i = first; i < seen_.size(); ++i) {
      const Interpretation asked(seen_[i], precision_);
      const Specimen& added = evidence_.emplace_back(Specimen{asked, asked.marks()});
      if (wrong == nullptr && seen_[i].call == c.calls.back() && added.is_wrong() &&
          (suspects_.empty() || are_alike(seen_[i].part, suspects_.front()->asked.seen.part)))
        wrong = &added;
    }
  } else {
    const Outcome outcome = run_case(trial_.target, trial_.conditions, property, c);
    if (!outcome.failure && outcome.coverage.calls == 0) return nullptr;  // It was declined.
    Observation& seen =
        seen_.emplace_back(Observation{&trial_.declaration, c.spec, c.calls.back()});
    for (const Call& call : std::span(c.calls).first(c.calls.size() - 1)) {
      seen.stored = stored_after(call, seen.stored);
      seen.removals.assign(call.carries_data() ? 0 : 1, call);
    }
    evidence_.push_back({{seen_.back(), precision_}, {!outcome.failure}});
    if (outcome.failure) wrong = &evidence_.back();
    if (outcome.failure && outcome.failure->kind >= FailureKind::crash) --deaths_left_;
  }
  if (wrong != nullptr && &property == carrier_) failed_.push_back(c);
  return wrong;
}

bool Lab::keep_first(const std::vector<Edit>& edits) {
  return std::ranges::any_of(edits, [&](const Edit& edit) {
    Case c = edited(roomy_, edit);
    const Specimen* wrong = run(c);
    if (wrong != nullptr) std::tie(roomy_, subject_) = std::pair(std::move(c), wrong);
    return wrong != nullptr;
  });
}

bool Lab::isolate(const Observation& wrong) {
  // Each call's q is observed first, and only q is there in every call.
  const Observation* queries = &wrong;
  for (const Observation& each : seen_) {
    if (each.part == Part::q) queries = &each;
    if (&each == &wrong) break;
  }
  roomy_ = transcript_of(*queries);
  roomy_.table_dtype = symptoms_.reproducer.failing.table_dtype;
  const Edit last_alone = [](Case& c) { c.calls.erase(c.calls.begin(), c.calls.end() - 1); };
  const Edit as_sent = [&](Case& c) {
    const Observation* keys = queries->sibling;
    give_values(c.calls.back(),
                keys != nullptr ? concatenate(queries->x, keys->x, Dimension::heads) : queries->x);
  };
  // At position 0, only an Inf or a NaN may have shown that a channel is rotated.
  const Edit moved = [&](Case& c) {
    with_data(Pattern::gaussian, 1)(c);
    c.calls.back().positions = shifted(c.calls.back().positions, 3);
  };
  if (!keep_first(
          {with_data(Pattern::gaussian, 1), with_data(Pattern::gaussian, 9), moved, as_sent}))
    return false;
  keep_first({last_alone});
  small_ = roomy_;
  return true;
}

void Lab::enrich() {
  const auto grow = [&](CaseExtent size, Index wanted) {
    const Index own = size_in(roomy_, roomy_.calls.size() - 1, size);
    keep_first({resized(size, own < wanted ? wanted : own + wanted), resized(size, own + wanted),
                resized(size, own * 2), resized(size, own + 2)});
  };
  // Growing makes the data Gaussian. A failure that needs other data gets some pattern of it.
  if (roomy_.calls.back().data.pattern == Pattern::given) {
    std::vector<Edit> patterns;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      for (const Pattern pattern : all_values<Pattern>())
        if (pattern != Pattern::given) patterns.push_back(with_data(pattern, seed));
    }
    keep_first(patterns);
  }
  keep_first({[](Case& c) {
    for (Call& call : c.calls) call.dtype = DType::f32;
  }});
  keep_first({[](Case& c) {
    for (Call& call : c.calls) call.storage = {.in_place = call.storage.in_place};
  }});
  keep_first({[](Case& c) {
    const Index tokens = c.calls.back().sent_tokens();
    c.calls.back() = preserving({Invariant::every_token}, c.calls.back());
    if (tokens <= kMostElementsVaried) resized(CaseExtent::tokens, tokens)(c);
  }});
  // A shrunk schedule has round numbers, which many mistakes share.
  if (symptoms_.original) keep_first({[&](Case& c) { c.spec = symptoms_.original->spec; }});
  const int unrotated = roomy_.spec.head_dim - roomy_.spec.rotary_dim;
  const auto head_of = [=](int size) -> Edit {
    return [=](Case& c) {
      resize(c, 0, CaseExtent::rotary_dim, size);
      c.spec.head_dim = size + (unrotated > 0 ? 10 : 0);
    };
  };
  keep_first({head_of(64), head_of(64 + roomy_.spec.rotary_dim % 64),
              head_of(roomy_.spec.rotary_dim + 16)});
  grow(CaseExtent::batch, 3);
  grow(CaseExtent::tokens, 5);
  grow(CaseExtent::k_heads, 2);
  grow(CaseExtent::q_heads, 4);
  // A shrunk grid has sides of 1 or 2, and a shrunk share or table as little to tell rules apart.
  for (const Feature* feature : {&sharding_feature(), &uneven_table_feature(), &grid_feature()}) {
    std::vector<Edit> redrawn;
    for (std::uint64_t bits = 1; bits <= 12 && feature->is_used(roomy_.calls.back()); ++bits) {
      redrawn.emplace_back([=, this](Case& c) {
        feature->mutate(trial_.declaration, mix(bits, 0), c.calls.back());
      });
    }
    keep_first(redrawn);
  }
  // Twice, since the first keeps near a position that shrinking has made small.
  for (std::uint64_t seed = 1, kept = 0; seed < 40 && kept < 2; seed += 4)
    kept += keep_first(scatterings(trial_.declaration, seed)) ? 1 : 0;
  suspects_.push_back(subject_);
}

void Lab::bisect_positions() {
  const std::vector<Index>& positions = small_->calls.back().positions;
  if (positions.empty()) return;
  // Shrinking stops early where the bound blurs a mistake that a sharper lab still sees.
  for (Index still_wrong = 0, cured = std::ranges::max(positions) + 1; still_wrong + 1 < cured;) {
    const Index drop = std::midpoint(still_wrong, cured);
    (run(edited(*small_, lowered_by(drop))) != nullptr ? still_wrong : cured) = drop;
  }
}

void Lab::vary() {
  const bool is_live = offers(trial_.declaration, Ability::further_calls);
  // Another spec might meet another of the earlier cases' leavings.
  if (!symptoms_.reproducer.earlier.empty()) return;
  elements_left_ = kElementsOfAStage;
  const Data data = roomy_.calls.back().data;
  const Edit like_the_subject =
      with_data(data.pattern == Pattern::given ? Pattern::gaussian : data.pattern, 0);
  std::vector<Case> others = symptoms_.others;
  if (symptoms_.original) others.push_back(*symptoms_.original);
  for (const Case& other : others) {
    if (has_wrong_output_) run(is_live ? edited(other, like_the_subject) : other, trial_.property);
  }
  if (!small_) return;
  if (has_wrong_output_) bisect_positions();
  for (const CaseExtent size : all_values<CaseExtent>()) {
    const auto some_pass = [&](const Case& c, bool many) {
      return std::ranges::count_if(sizes_to_try(c, size, many), [&](Index value) {
               const std::size_t before = evidence_.size();
               return value > 0 && run(edited(c, resized(size, value))) == nullptr &&
                      evidence_.size() > before;
             }) > 0;
    };
    deaths_left_ = kDeathsOfAStage / 2;
    const bool matters = some_pass(*small_, false) || has_wrong_output_;
    deaths_left_ = kDeathsOfAStage;
    if (matters && elements_of(*small_) <= kMostElementsScanned) some_pass(*small_, true);
    some_pass(roomy_, false);
  }
  deaths_left_ = kDeathsOfAStage;
  for (const Edit& edit : trait_changes(trial_.declaration, symptoms_.others)) {
    run(edited(roomy_, edit));
    if (elements_of(*small_) <= kMostElementsVaried) run(edited(*small_, edit));
  }
}

void Lab::mix_variations() {
  if (!small_ || !symptoms_.reproducer.earlier.empty()) return;
  elements_left_ = kElementsOfAStage / 4;
  deaths_left_ = kDeathsOfAStage;
  const std::vector<Edit> changes = trait_changes(trial_.declaration, symptoms_.others);
  const auto pick = [&](const auto& list) { return list[mix(++draws_, 0) % list.size()]; };
  for (int i = 0; i < kMixes; ++i) {
    Case c = pick(failed_);
    const auto apply = [&](const Edit& edit) {
      if (Case changed = edited(c, edit); trial_.admits(changed)) c = std::move(changed);
    };
    for (int sizes = 0; sizes < 2; ++sizes) {
      const CaseExtent size = pick(all_values<CaseExtent>());
      apply(resized(size, std::max<Index>(pick(sizes_to_try(c, size, true)), 1)));
    }
    apply(pick(changes));
    const std::vector<Edit> scattered = scatterings(trial_.declaration, draws_);
    // The last that is admitted stays.
    for (int way = 3; way >= i % 3 && i % 4 != 0; --way) apply(scattered[way]);
    run(c);
  }
}

std::vector<Trace> Lab::trace(const Specimen& suspect, Index elements) {
  const Observation& wrong = suspect.asked.seen;
  if (!small_ || !is_q_or_k(wrong.part) || wrong.x.shape().elements() > kMostElementsScanned)
    return {};
  Case c = &suspect == subject_ ? roomy_ : *small_;
  if (c.calls.back().positions != wrong.call.positions) return {};
  const Shape shape = c.calls.back().shape(c.spec);
  int probes = 0;
  // What the kernel makes of ones in these elements of q and k, and zeros in all others.
  const auto response = [&](Index begin, Index end) {
    std::vector<double> values(shape.elements());
    // Weights differ, so that no two terms cancel.
    for (Index i = begin; i < end; ++i)
      values[i] = 1 + static_cast<double>((i - begin) * 37 % 64) / 64;
    c.calls.back().data = {Pattern::given, 0, std::move(values)};
    Observations seen;
    ++probes;
    observe(trial_.target, trial_.conditions, sender(), c, seen);
    const auto last = std::ranges::find(seen.rbegin(), seen.rend(), wrong.part, &Observation::part);
    return last != seen.rend() && last->y.shape() == wrong.y.shape()
               ? last->y
               : Tensor(wrong.y.dtype(), wrong.y.shape());
  };
  std::vector<Index> wrong_elements;
  for (Index i = 0; i < std::ssize(suspect.right); ++i)
    if (!suspect.right[i]) wrong_elements.push_back(i);
  const Tensor of_zeros = response(0, 0);
  std::vector<Trace> traces;
  for (Index i = 0; i < std::min(elements, std::ssize(wrong_elements)); ++i) {
    const Index element = wrong_elements[i == 0 ? 0 : mix(i, 0) % wrong_elements.size()];
    if (of_zeros.at(0, element) == 0) traces.push_back({element});
  }
  const std::function<void(Index, Index, std::vector<Index>)> halve =
      [&](Index begin, Index end, std::vector<Index> watched) {
        if (watched.empty() || probes > kMostProbes) return;
        const Tensor y = response(begin, end);
        std::erase_if(watched, [&](Index i) { return y.at(0, traces[i].element) == 0; });
        if (end - begin > 1) {
          halve(begin, (begin + end) / 2, watched);
          return halve((begin + end) / 2, end, watched);
        }
        for (const Index i : watched)
          traces[i].sources.push_back(
              {begin / shape.channels, begin % shape.channels, y.at(0, traces[i].element)});
      };
  halve(0, shape.elements(), index_range(0, std::ssize(traces)));
  return probes > kMostProbes ? std::vector<Trace>{} : traces;
}

bool Lab::varies_between_runs() {
  const Reproducer& reproducer = symptoms_.reproducer;
  const auto run_fresh = [&](const Case& c) {
    trial_.target.restart();
    for (const Case& earlier : reproducer.earlier) trial_.run(earlier);
    Observations seen;
    observe(trial_.target, trial_.conditions, trial_.property, c, seen);
    return seen;
  };
  const auto agree = [&](const Observation& a, const Observation& b) {
    return a.x != b.x || a.y == b.y ||
           (Interpretation(a, precision_).fits() && Interpretation(b, precision_).fits());
  };
  // The case before shrinking gives a rare event more chances.
  for (const Case& c : {reproducer.failing, symptoms_.original.value_or(reproducer.failing)}) {
    if (elements_of(c) > 64 * kMostElementsVaried) continue;
    const Observations first = run_fresh(c);
    for (int again = 1; again < kRunsCompared; ++again) {
      const Observations next = run_fresh(c);
      const auto [in_first, in_next] = std::ranges::mismatch(first, next, agree);
      if (in_first != first.end() && in_next != next.end()) return true;
    }
  }
  return false;
}

}  // namespace ropecheck
