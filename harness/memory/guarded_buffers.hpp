// The buffers of one call. Each is exactly sized, with a guard page at one end; its padding and a
// margin at the other end hold NaN, and outputs start as a different NaN.
#pragma once

#include <map>
#include <optional>

#include "harness/cases/finding.hpp"
#include "harness/memory/arena.hpp"
#include "harness/memory/strided.hpp"

namespace ropecheck {

/// What a buffer's elements get after it is placed: perhaps nothing, values, or a kernel's results.
enum class Filling { padding, values, results };

class GuardedBuffers {
 public:
  /// In a `sparse` call all inputs but the samples are zero, and it is not audited.
  /// Guard pages do not travel to a device, so there the guarded end may get a margin too.
  GuardedBuffers(Arena& arena, Guard guard, bool sparse, bool two_margins);

  /// Gives the tensor its own slot, `gap` bytes from the guard. If the arena had to grow for it,
  /// the buffers placed before it are lost.
  Strided place(Operand slot, Strided tensor, Index gap = 0, Index alignment = 1,
                Filling filling = Filling::padding);

  std::byte* pointer(Address address) const { return arena_.pointer(address); }
  /// From as many heads of `source` as the destination has.
  void write(const Strided& destination, const Tensor& source, Index first_head = 0) const;
  Tensor read(const Strided& source) const;
  void poison(const Strided& output) const;

  std::map<Operand, std::array<Index, 2>> regions() const;

  /// Remembers every byte, for the audit.
  void snapshot();
  /// Whether `outputs` are all that was written. Changes are undone in the process.
  std::optional<Failure> audit(const std::map<Operand, Strided>& outputs);
  std::optional<Failure> find_unwritten(Operand operand, const Strided& output) const;

  /// "8 bytes past the end of q".
  std::string describe(Address address) const;

 private:
  struct Region {
    Strided tensor;
    Index begin;  ///< With the margins.
    Index end;
    std::vector<std::byte> before;
  };

  std::optional<Failure> find_change(const Region& region) const;

  Arena& arena_;
  Guard guard_;
  bool sparse_;
  Index guard_margin_;
  std::map<Operand, Region> regions_;
};

}  // namespace ropecheck
