#include "engine/diagnosis/fused/transcript.hpp"

#include <algorithm>

#include "harness/features/feature.hpp"
#include "harness/features/paging.hpp"

namespace ropecheck {
namespace {

/// A rule may have made the cache longer than the memory that it lies in.
bool has_room(const Account& a) {
  return std::ranges::all_of(std::array{Product::k_cache, Product::v_cache}, [&](Product cache) {
    return !gives(a.declaration, cache) ||
           geometry_of(a.sent(), cache).span() <= a.output[cache].shape().elements();
  });
}

/// As a session hands them to a property.
void put_planes_in_place(Account& a) {
  const Effect effect =
      effect_of(steps_of(a.declaration, a.call, Side::query), a.spec, a.call.dtype);
  if (!a.call.carries_data() || a.declaration.attends()) return;
  a.x = with_pairing(a.spec, std::move(a.x), effect.reads, a.spec.pairing);
  for (Tensor* result : {&a.output.q, &a.output.k})
    *result = with_pairing(a.spec, std::move(*result), effect.writes, a.spec.pairing);
}

}  // namespace

std::vector<Transcript> transcribe(Target& target, Conditions conditions, const Property& property,
                                   const Case& c, Index& room) {
  std::vector<Transcript> transcripts;
  conditions.observer = [&](const Exchange& exchange) {
    const CallInputs& in = exchange.inputs;
    room -= in.x.shape().elements();
    if (room < 0) return;
    if (exchange.is_first || in.call.operation == Operation::rotate)
      transcripts.push_back({{}, c.table_dtype});
    transcripts.back().calls.push_back(
        {target.declaration(), in.spec, in.call, in.x, in.v, exchange.output});
  };
  run_case(target, conditions, property, c);
  return transcripts;
}

std::optional<std::size_t> find_misfit(const Transcript& transcript, const CallChange& change,
                                       const Precision& precision, Coverage& coverage) {
  // One account stands for each call in turn, since the judge refers to its declaration.
  Account account;
  std::optional<Expectations> expectations;
  std::optional<ResultJudge> judge;
  for (std::size_t i = 0; i < transcript.calls.size(); ++i) {
    try {
      account = transcript.calls[i];
      change(account, i);
      if (!account.is_possible || !has_room(account)) return i;
      if (!judge) {
        validate(account.spec);
        expectations
            .emplace(account.declaration,
                     account.precision.empty() ? precision
                                               : parse_precision(account.precision, precision),
                     Authority::fast, transcript.table_dtype)
            .set_spec(account.spec);
        judge.emplace(*expectations, coverage);
      }
      judge->suppose(account.deviation);
      put_planes_in_place(account);
      account.output.length = settled_length(account.spec, account.output.length);
      judge->expect(account.call, account.x, account.v, account.output);
    } catch (const Violation&) {
      return i;
    } catch (const InputError&) {  // The change makes no spec.
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace ropecheck
