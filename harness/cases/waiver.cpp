#include "harness/cases/waiver.hpp"

#include <algorithm>

#include "harness/cases/admission.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

template <class List, class T>
bool admits(const List& list, const T& value) {
  return list.empty() || std::find(list.begin(), list.end(), value) != list.end();
}

template <class Predicate>
WaiverFact truth(std::string_view name, Predicate holds) {
  return {name,
          [=](const Spec& spec, const Call& call) { return holds(spec, call) ? "true" : "false"; }};
}

template <class Lambda>
WaiverFact number(std::string_view name, Lambda /*value_of*/) {
  return {.name = name, .numbers = [](const Spec& spec, const Call& call, Index) {
            return std::vector<Index>{Lambda()(spec, call)};
          }};
}

std::vector<Index> heads_of(const Spec& /*spec*/, const Call& call, Index /*stored*/) {
  return {call.q_heads, call.k_heads > 0 ? call.k_heads : call.q_heads};
}

std::vector<Index> positions_of(const Spec& /*spec*/, const Call& call, Index stored) {
  return !call.positions.empty() || call.operation == Operation::rotate
             ? call.positions
             : index_range(stored, stored + call.tokens);
}

}  // namespace

const std::vector<WaiverFact>& waiver_facts() {
  static const std::vector<WaiverFact> facts = [] {
    std::vector<WaiverFact> all{
        {"dtype", [](const Spec&, const Call& call) { return name(call.dtype); },
         [](std::string_view text) { return name(parse_name<DType>(text, "dtype")); }},
        {"pairing", [](const Spec& spec, const Call&) { return name(spec.pairing); },
         [](std::string_view text) { return name(parse_name<Pairing>(text, "pairing")); }},
        {"schedule", [](const Spec& spec, const Call&) { return name(spec.schedule.family()); },
         [](std::string_view text) {
           return name(family_of(parse_name<ScheduleKind>(text, "schedule")));
         }},
        truth("partial",
              [](const Spec& spec, const Call&) { return spec.rotary_dim < spec.head_dim; }),
        truth("in_place", [](const Spec&, const Call& call) { return call.storage.in_place; }),
        truth("strided", [](const Spec&, const Call& call) { return call.storage.has_views(); }),
        number("head_dim", [](const Spec& spec, const Call&) { return spec.head_dim; }),
        number("rotary_dim", [](const Spec& spec, const Call&) { return spec.rotary_dim; }),
        number("batch", [](const Spec&, const Call& call) { return call.batch; }),
        number("tokens", [](const Spec&, const Call& call) { return call.sent_tokens(); }),
        {.name = "heads", .numbers = heads_of},
        {.name = "position", .numbers = positions_of}};
    for (const Flag& flag : all_flags())
      all.push_back(
          truth(flag.name, [=](const Spec&, const Call& call) { return call.*flag.member; }));
    return all;
  }();
  return facts;
}

void WaiverMatcher::note_call(const Spec& spec, const Call& call, Index stored) {
  if (waivers_.empty()) return;
  Call as_sent = call;
  as_sent.storage.in_place = is_in_place(declaration_, call);
  for (const Waiver& waiver : waivers_) {
    if (waiver.covers(spec, as_sent, stored)) matched_.insert(&waiver);
  }
}

int WaiverMatcher::line_for(std::string_view property, FailureKind kind) const {
  for (const Waiver* waiver : matched_) {
    if (waiver->covers(property, kind)) return waiver->line;
  }
  return 0;
}

bool Waiver::covers(const Spec& spec, const Call& call, Index stored) const {
  return std::ranges::all_of(clauses, [&](const Clause& clause) {
    if (clause.fact->word) return admits(clause.words, clause.fact->word(spec, call));
    return std::ranges::any_of(clause.fact->numbers(spec, call, stored), [&](Index number) {
      return std::ranges::any_of(clause.ranges, [&](const auto& range) {
        return range[0] <= number && number <= range[1];
      });
    });
  });
}

bool Waiver::covers(std::string_view property, FailureKind kind) const {
  return admits(properties, property) && admits(kinds, kind);
}

bool Waiver::applies_to(std::string_view target, std::string_view model) const {
  return admits(targets, target) && admits(models, model);
}

}  // namespace ropecheck
