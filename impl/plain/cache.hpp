// A correct KV cache on the plain kernel: it keeps its own count of positions.
#pragma once

#include <span>
#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

class Cache : public Kernel {
 public:
  virtual int append();
  virtual int truncate();
  virtual int shift();
  virtual int evict();

 protected:
  /// One token: the heads of every row, row by row.
  struct Entry {
    std::vector<Head> keys;
    std::vector<Head> values;
  };

  std::vector<Entry>& entries() { return entries_; }
  /// A token of this append, unrotated.
  Entry entry_of(Index token);
  /// The position of the first token of this append.
  virtual Index next_position() { return std::ssize(entries_) + dropped_; }
  /// Of a token of this append, which begins at `start`.
  virtual Positions positions_of(Site token, Index start);
  /// Later positions go on as if they were still there.
  void drop(Index first, Index count);
  /// Rotates stored keys by a further `distance`.
  virtual void move_keys(Entry& entry, Index distance);
  /// Also rounds them as stored keys are.
  void rotate_keys(std::span<Head> keys, const std::vector<Turn>& turns);

 private:
  std::vector<Entry> entries_;
  Index dropped_ = 0;
  Type stored_type_ = ROPECHECK_F32;
};

}  // namespace ropecheck::plain
