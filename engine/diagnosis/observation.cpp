#include "engine/diagnosis/observation.hpp"

#include <map>

#include "harness/cases/inputs.hpp"
#include "harness/features/norm.hpp"
#include "harness/features/paging.hpp"
#include "harness/features/sequence_padding.hpp"
#include "harness/kinds/stored_tokens.hpp"
#include "properties/support/lone_rotation.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostElements = Index{1} << 22;

class Recorder {
 public:
  Recorder(const Declaration& declaration, Observations& seen)
      : declaration_(declaration), seen_(seen) {}

  void operator()(const Exchange& exchange) {
    const CallInputs& inputs = exchange.inputs;
    const Call& call = inputs.call;
    const Output& output = exchange.output;
    if (exchange.is_first) last_.clear();
    if (!call.carries_data()) return removals_.push_back(call);
    if (declaration_.attends()) return;
    const auto heads = [&](Index begin, Index end) {
      return take(inputs.x, Dimension::heads, index_range(begin, end));
    };
    const auto fresh = [&](const Tensor& all) {
      return take(all, Dimension::tokens,
                  index_range(kept_by(call, inputs.stored), all.shape().tokens));
    };
    Observation* q = add_fresh(exchange, Part::q, heads(0, call.q_heads), output.q);
    Observation* k =
        add_fresh(exchange, Part::k, heads(call.q_heads, inputs.x.shape().heads), fresh(output.k));
    if (q != nullptr && k != nullptr) std::tie(q->sibling, k->sibling) = std::pair(k, q);
    add_fresh(exchange, Part::v, inputs.v, fresh(output.v));
    // Under other schedules a correct cache may redo its keys, and a second shift rounds again.
    if (inputs.stored > 0 && can_shift(inputs.spec) &&
        std::ranges::count(removals_, Operation::shift, &Call::operation) <= 1)
      add_stored(exchange, Part::stored_keys, keys_, output.k);
    if (inputs.stored > 0) add_stored(exchange, Part::stored_values, values_, output.v);
    removals_.clear();
    if (call.operation == Operation::append)
      std::tie(keys_, values_) = std::tie(output.k, output.v);
  }

 private:
  Observation* add(const Exchange& exchange, Part part, Tensor x, Tensor y) {
    const CallInputs& in = exchange.inputs;
    elements_ += x.shape().elements();
    if (x.shape().elements() == 0 || elements_ > kMostElements) return nullptr;
    Observation& added = seen_.emplace_back(Observation{
        &declaration_, in.spec, in.call, part, in.stored, exchange.output.length,
        in.call.positions_after(in.stored), std::move(x), std::move(y), in.delivery, removals_});
    added.previous = std::exchange(last_[part], &added);
    return &added;
  }

  /// Of a fused kernel, only what is a lone rotation or a copy, and without its padding.
  Observation* add_fresh(const Exchange& exchange, Part part, Tensor x, Tensor y) {
    const SentCall sent{declaration_, exchange.inputs.spec, exchange.inputs.call};
    const Product source =
        part == Part::v ? Product::v : (part == Part::q ? Product::q : Product::k);
    for (Tensor* tensor : {&x, &y}) {
      blank_padding(sent.call, *tensor);
      blank_left_padding(sent.call, sent.call.positions, *tensor);
    }
    if (!declaration_.is_fused() || x.shape().elements() == 0)
      return add(exchange, part, std::move(x), std::move(y));
    const bool is_converted_in_the_cache = !gives(declaration_, source) && y.dtype() != x.dtype();
    if (is_converted_in_the_cache || why_no_lone_rotation(sent, source)) return nullptr;
    if (norm_of(declaration_, sent.call, source)) x = normed_input(sent, source, x, x.dtype());
    for (Index token = 0; token < std::ssize(sent.call.slots); ++token) {
      if (is_due(declaration_, showing(declaration_, source), sent.call.slots[token])) continue;
      blank_token(x, token);
      blank_token(y, token);
    }
    return add(exchange, part, std::move(x), std::move(y));
  }

  void add_stored(const Exchange& exchange, Part part, const Tensor& before, const Tensor& now) {
    Tensor kept = before;
    std::vector<Index> moves(before.shape().tokens);
    std::vector<Call> calls = removals_;
    calls.push_back(exchange.inputs.call);
    for (const Call& call : calls) {
      const Removal removal = removal_of(call, std::ssize(moves));
      remove_from(kept, removal);
      remove_from(moves, removal);
      if (call.operation != Operation::shift) continue;
      for (Index& move : std::span(moves).subspan(removal.begin)) move -= removal.count;
    }
    Observation* added = add(exchange, part, std::move(kept),
                             take(now, Dimension::tokens, index_range(0, std::ssize(moves))));
    if (added == nullptr) return;
    added->positions =
        consecutive_positions(added->spec.axis_count() * added->call.batch, std::ssize(moves), 0);
    for (Index& position : added->positions) position = moves[position];
    if (!removals_.empty()) added->before_removals = before;
  }

  const Declaration& declaration_;
  Observations& seen_;
  std::map<Part, const Observation*> last_;
  Tensor keys_;
  Tensor values_;
  std::vector<Call> removals_;
  Index elements_ = 0;
};

template <Audit audit>
void send_calls(Session& session, const Case& c) {
  for (const Call& call : c.calls)
    session.run(call, call.carries_data() ? make_input(c.spec, call) : Tensor(), audit);
  session.take_doubted_calls();
}

}  // namespace

Outcome observe(Target& target, Conditions conditions, const Property& property, const Case& c,
                Observations& seen) {
  conditions.observer = Recorder(target.declaration(), seen);
  return run_case(target, conditions, property, c);
}

const Property& sender(Audit audit) {
  static const Property plain{.name = "reference", .check = send_calls<Audit::off>};
  static const Property auditing{.name = "reference", .check = send_calls<Audit::on>};
  return audit == Audit::on ? auditing : plain;
}

Case transcript_of(const Observation& last) {
  Case c{last.spec};
  for (const Observation* seen = &last; seen != nullptr; seen = seen->previous) {
    c.calls.emplace_back(seen->call).second_positions.clear();
    c.calls.insert(c.calls.end(), seen->removals.rbegin(), seen->removals.rend());
  }
  std::ranges::reverse(c.calls);
  return c;
}

}  // namespace ropecheck
