// A correct KV cache on the plain kernel: it keeps its own count of positions.
#pragma once

#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

class Cache : public Kernel {
 public:
  virtual int append();
  virtual int truncate();
  virtual int shift();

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
  virtual Index next_position() { return std::ssize(entries_); }
  /// Rotates stored keys by a further `distance`.
  virtual void move_keys(Entry& entry, Index distance);
  /// Also rounds them as stored keys are.
  void rotate_keys(Entry& entry, const std::vector<Turn>& turns);

 private:
  std::vector<Entry> entries_;
  Type stored_type_ = ROPECHECK_F32;
};

}  // namespace ropecheck::plain
