// One case's dealings with a target. Properties see tensors go in and come out; buffers and
// processes stay in here. Whatever ends a case early is thrown.
#pragma once

#include <map>

#include "properties/core/finding.hpp"
#include "properties/core/tally.hpp"
#include "properties/harness/staging.hpp"
#include "properties/harness/target.hpp"
#include "reference/bounds.hpp"

namespace ropecheck {

struct Violation {
  Failure failure;
};

struct Declined {
  std::string reason;
};

struct Conditions {
  Demands demands;
  Authority authority = Authority::fast;
  /// For a small call; large ones get more.
  Seconds timeout{10};
};

/// After an append, `k` and `v` are all that the cache holds.
struct Output {
  Tensor q;
  Tensor k;
  Tensor v;

  /// q and k together, as they were sent.
  Tensor rotated() const { return k.shape().heads == 0 ? q : concatenate(q, k, Axis::heads); }
};

enum class Audit { off, on };

class Session {
 public:
  Session(Target& target, const Conditions& conditions, const Spec& spec);

  const Declaration& declaration() const { return target_.declaration(); }
  const Demands& demands() const { return conditions_.demands; }
  const Spec& spec() const { return oracle_.form().spec; }
  const Oracle& oracle() const { return oracle_; }
  const Bounds& bounds(DType dtype);
  Tally& tally() { return tally_; }

  /// Whether the target has declared that it takes this call.
  bool accepts(const Call& call) const;

  /// Sends `x`, with the call's own V if the target takes one. A cache gets each `rotate` call as
  /// the first append to a new instance.
  Output run(const Call& call, const Tensor& x, Audit audit = Audit::off);
  Output run(const Call& call, const Tensor& x, const Tensor& v, Audit audit = Audit::off);
  /// The call's own V; empty if the target takes none.
  Tensor values_for(const Call& call) const;
  /// Sends a cache operation to an instance that holds `stored` tokens.
  Output run_on_cache(const Call& call, const Tensor& x, Index stored);

  /// Sends an invalid request to a new instance, and says whether it was refused. A stray access
  /// is a violation either way.
  bool refuses(const Call& call, const Tensor& x, const Spec& told,
               std::optional<Index> table_rows);

  /// Destroys the instance, so that the next call gets a new one.
  void close();
  void reopen(const Spec& spec);

 private:
  Output send(const Order& order, Audit audit);
  Seconds patience(const Frame& frame) const;
  void expect_ok(const Reply& reply, const GuardedBuffers* buffers) const;
  void count(const Order& order, const Staging& staging);

  Target& target_;
  Conditions conditions_;
  Oracle oracle_;
  std::map<DType, Bounds> bounds_;
  bool open_ = false;
  Index calls_to_instance_ = 0;
  Tally tally_;
};

}  // namespace ropecheck
