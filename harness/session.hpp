// One case's dealings with a target. Properties see tensors go in and come out; buffers and
// processes stay in here. Whatever ends a case early is thrown.
#pragma once

#include <functional>
#include <utility>

#include "harness/cases/coverage.hpp"
#include "harness/cases/waiver.hpp"
#include "harness/expectations.hpp"
#include "harness/far_calls.hpp"
#include "harness/instance.hpp"

namespace ropecheck {

/// One answered call, with its tensors in the channel order that the kernel sees.
struct Exchange {
  const CallInputs& inputs;
  const Output& output;
  bool is_first;  ///< On its instance.
};

struct Conditions {
  Demands demands;
  Authority authority = Authority::fast;
  /// For a small call; large ones get more.
  Seconds timeout{10};
  std::function<void(const Exchange&)> observer;
  std::span<const Waiver> waivers;
  TableRows table_rows = TableRows::named;
};

enum class Audit { off, on };

/// A call's own V; empty if the target takes none.
Tensor v_of(const Declaration& declaration, const Spec& spec, const Call& call);

class Session {
 public:
  Session(Target& target, const Conditions& conditions, const Spec& spec, Index length = 0,
          std::optional<DType> table_dtype = std::nullopt);

  const Declaration& declaration() const { return target_.declaration(); }
  const Demands& demands() const { return conditions_.demands; }
  const Spec& spec() const { return expectations_.spec(); }
  /// The rotation that is followed: where it depends on the length, that of calls of `length()`.
  Index length() const { return length_; }
  void follow(Index length) { length_ = settled_length(spec(), length); }
  const Oracle& oracle() { return expectations_.oracle(length_); }
  const Bounds& bounds(DType dtype) { return bounds(dtype, length_); }
  const Bounds& bounds(DType dtype, Index length) { return expectations_.bounds(length, dtype); }
  Bounds bounds_after(Steps steps, DType dtype) {
    return expectations_.bounds(length_, dtype, std::move(steps));
  }
  Expectations& expectations() { return expectations_; }
  Coverage& coverage() { return coverage_; }
  const WaiverMatcher& waivers() const { return waivers_; }

  std::vector<DoubtedCall> take_doubted_calls() { return std::exchange(doubted_, {}); }

  /// Whether the target has declared that it takes this call.
  bool accepts(const Call& call) const;

  /// Sends `x`, with the call's own V if the target takes one.
  Output run(const Call& call, const Tensor& x, Audit audit = Audit::off);
  Output run(const Call& call, const Tensor& x, const Tensor& v, Audit audit = Audit::off);
  Tensor values_for(const Call& call) const { return v_of(declaration(), spec(), call); }

  /// Sends an invalid request to a new instance, and says whether it was refused. A stray access
  /// is a violation either way.
  bool refuses(const Call& call, const Tensor& x, const Spec& told,
               std::optional<Index> table_rows);

  /// From now on, a call that changes the result of an earlier one is a violation.
  void hold_results() { holds_results_ = true; }

  /// Destroys the instance, so that the next call gets a new one.
  void close() { instance_.close(); }
  void reopen(const Spec& spec);

 private:
  void note_doubts(const Call& call, const Tensor& x, const Output& output);
  Output read_output(const CallInputs& inputs, Staging& staging, Audit audit);

  Target& target_;
  Conditions conditions_;
  Instance instance_;
  Expectations expectations_;
  WaiverMatcher waivers_;
  Coverage coverage_;
  std::vector<DoubtedCall> doubted_;
  bool holds_results_ = false;
  Index length_;
};

}  // namespace ropecheck
