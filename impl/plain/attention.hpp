// Causal attention with the plain kernel's norm and rotation inside. It rounds as flash attention
// does: the rotated q and k, and the weights, to the data's type.
#pragma once

#include "impl/plain/norming.hpp"

namespace ropecheck::plain {

class Attention : public NormingKernel {
 public:
  /// Each call is whole, and has its positions.
  static void declare(ropecheck_plugin& plugin);
  int rotate() override;
  int append();
  int truncate();

 protected:
  void rotate_token(Site token, const Positions& at) override;
  Index stored(Index row) const { return std::ssize(rows_.at(row)); }
  /// Of a token of an append. Those before it are stored already.
  virtual Index appended_position(Site token) { return stored(token.row); }

 private:
  struct Entry {
    Heads keys;
    Heads values;
  };
  Heads held(const Tensor& tensor, Side side, Site token, const Positions& at);
  Head attended(const Head& query, const std::vector<Entry>& entries, Index head);

  std::vector<std::vector<Entry>> rows_;
};

/// Keeps its keys and values from call to call, and counts positions itself.
class CachingAttention : public Attention {
 public:
  static void declare(ropecheck_plugin& plugin);
};

}  // namespace ropecheck::plain
