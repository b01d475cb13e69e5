// Causal attention over rotated queries and keys that are known only within their bounds.
// docs/error-model.md derives the allowance for the softmax.
#pragma once

#include "reference/enclosure.hpp"

namespace ropecheck {

/// The keys and values of one sequence so far.
class AttendedSequence {
 public:
  /// Adds `count` tokens from `first` on.
  void append(const BoundedValues& keys, const Tensor& values, Index first, Index count);
  void truncate(Index tokens);
  Index tokens() const { return tokens_; }

  /// Writes what head `vector` of the queries may give, if it sees the first `visible` tokens.
  void attend(const BoundedValues& queries, Index vector, Index visible, const WorkTypes& types,
              BoundedValues& results) const;

 private:
  struct Value {
    Index token;
    double size;
  };
  struct Head {
    std::vector<double> keys;  ///< [tokens, channels], as is the radius.
    std::vector<double> radius;
    std::vector<std::vector<Value>> values;  ///< Those of each channel that are not 0.
    /// A mask that multiplies, or is added, lets a NaN or Inf through from any token.
    std::vector<double> largest_keys;  ///< For each channel.
    double largest_value = 0;
  };

  std::vector<Head> heads_;
  Index tokens_ = 0;
};

inline double softmax_scale(Index head_dim) { return 1 / std::sqrt(static_cast<double>(head_dim)); }

}  // namespace ropecheck
