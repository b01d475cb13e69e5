#include "harness/session.hpp"

#include "harness/cases/inputs.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {

Session::Session(Target& target, const Conditions& conditions, const Spec& spec, Index length,
                 std::optional<DType> table_dtype)
    : target_(target),
      conditions_(conditions),
      instance_(target, conditions.timeout),
      expectations_(declaration(), demands().precision.value_or(declaration().precision),
                    conditions.authority, table_dtype),
      waivers_(declaration(), conditions.waivers),
      length_(settled_length(spec, length)) {
  expectations_.set_spec(spec);
}

bool Session::accepts(const Call& call) const { return !objection(declaration(), spec(), call); }

Tensor v_of(const Declaration& declaration, const Spec& spec, const Call& call) {
  if (!declaration.takes_v() || !call.carries_data()) return {};
  return declaration.attends() ? make_marks(spec, call) : make_values(spec, call);
}

Output Session::run(const Call& call, const Tensor& x, Audit audit) {
  return run(call, x, values_for(call), audit);
}

Output Session::run(const Call& call, const Tensor& x, const Tensor& v, Audit audit) {
  if (auto found = objection(declaration(), spec(), call))
    throw std::logic_error("a call outside the target's declaration was about to be made: " +
                           *found);
  if (kind_of(declaration()).operation_for(call) != call.operation) close();
  const Index stored = instance_.stored_tokens();
  waivers_.note_call(spec(), call, stored);
  instance_.open(spec());
  expectations_.follow_spacing_of(call);

  const Effect effect = effect_of(steps_of(declaration(), call, Side::query), spec(), call.dtype);
  const bool reorders = effect.reads != spec().pairing;
  const Tensor reordered =
      reorders ? with_pairing(spec(), x, spec().pairing, effect.reads) : Tensor();
  const CallInputs inputs{
      call,   spec(),       reorders ? reordered : x, v, expectations_.delivery(call.dtype),
      stored, std::nullopt, conditions_.table_rows};
  const Index length = length_after(spec(), instance_.length(),
                                    kind_of(declaration()).sequence_length(call, stored));
  Staging staging(target_.arena(), declaration(), expectations_.oracle(length), inputs);
  staging.frame().holds_result = holds_results_;
  if (audit == Audit::on || call.is_empty()) staging.buffers().snapshot();
  coverage_.launches += instance_.send(call, length, staging);

  ++coverage_.calls;
  coverage_.most_calls = std::max(coverage_.most_calls, instance_.calls());
  const bool measurable = can_measure_frequency(declaration(), spec(), call);
  const bool reaches_far =
      call.carries_data() && coverage_.note_call({declaration(), spec(), call}, stored,
                                                 bounds(call.dtype, length), measurable);
  Output output = read_output(inputs, staging, audit);
  for (Tensor* result : {&output.q, &output.k}) {
    if (!declaration().attends())
      *result = with_pairing(spec(), std::move(*result), effect.writes, spec().pairing);
  }
  if (reaches_far) note_doubts(call, x, output);
  return output;
}

void Session::note_doubts(const Call& call, const Tensor& x, const Output& output) {
  // Each doubted call costs one more, and a case may have hundreds that are alike.
  constexpr std::size_t kMostDoubted = 4;
  if (doubted_.size() == kMostDoubted) return;
  const Bounds after =
      expectations_.bounds(output.length, call.dtype, steps_of(declaration(), call, Side::query));
  std::vector<FarHead> heads = doubted_heads(after, call, x, output.rotated());
  if (!heads.empty()) doubted_.push_back({spec(), call, std::move(heads)});
}

Output Session::read_output(const CallInputs& inputs, Staging& staging, Audit audit) {
  GuardedBuffers& buffers = staging.buffers();
  Output output = staging.read();
  output.length = instance_.length();
  if (conditions_.observer) conditions_.observer({inputs, output, instance_.calls() == 1});
  if (audit == Audit::off) return output;
  for (const auto& [operand, tensor] : staging.outputs()) {
    if (auto failure = buffers.find_unwritten(operand, tensor)) throw Violation{*failure};
  }
  if (auto failure = buffers.audit(staging.writable())) throw Violation{*failure};
  return output;
}

bool Session::refuses(const Call& call, const Tensor& x, const Spec& told,
                      std::optional<Index> table_rows) {
  close();
  waivers_.note_call(told, call, 0);
  const Tensor v = values_for(call);
  const CallInputs inputs{call, told, x, v, expectations_.delivery(call.dtype), 0, table_rows};
  Staging staging(target_.arena(), declaration(), oracle(), inputs);
  const bool refused = instance_.refuses(told, staging);
  ++coverage_.calls;
  return refused;
}

void Session::reopen(const Spec& spec) {
  close();
  expectations_.set_spec(spec);
}

}  // namespace ropecheck
