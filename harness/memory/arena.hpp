// Memory shared with a worker: one slot for each Operand, with inaccessible guards on both sides.
// It has no name in the file system, so nothing is left behind however a run ends.
#pragma once

#include <cstddef>
#include <optional>

#include "harness/memory/descriptor.hpp"
#include "harness/memory/frame.hpp"

namespace ropecheck {

class Arena {
 public:
  /// New memory, or the memory of another process's arena.
  Arena();
  explicit Arena(Descriptor file) : file_(std::move(file)) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  int fd() const { return file_.get(); }
  Index slot_bytes() const { return slot_bytes_; }

  /// Gives an empty file its first size.
  void initialise();
  /// Grows the slots if need be, which loses their contents and moves them.
  void reserve(Index bytes);
  /// Zeroes all slots, and gives their memory back.
  void clear();
  /// Follows a change of size that the other process made.
  void map(Index slot_bytes);

  /// Maps the pages of a long range at once, which is several times faster than a fault for each.
  void prefault(Address start, Index bytes) const;

  /// Replaces these bytes, and the rest of their pages, with a copy that is not shared.
  void make_private(Address start, Index bytes) const;

  std::byte* pointer(Address address) const;
  /// Relative to the nearest slot. Safe in a signal handler.
  std::optional<Address> address_of(const void* pointer) const;

 private:
  Descriptor file_;
  Index slot_bytes_ = 0;
  std::byte* base_ = nullptr;
};

}  // namespace ropecheck
