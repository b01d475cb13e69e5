// The plain kernel with the norm that its plug-in declares. As it stands, it rounds only its
// result.
#pragma once

#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

/// Those of one token, in q or in k.
using Heads = std::vector<Head>;

class NormingKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin);

 protected:
  /// The types that the statistics, the products and the result of the norm are rounded to.
  struct Roundings {
    Type statistics = ROPECHECK_F32;
    Type products = ROPECHECK_F32;
    Type result = ROPECHECK_F32;
  };
  virtual Roundings roundings() const { return {}; }

  void rotate_token(Site token, const Positions& at) override;
  virtual Heads load_heads(const Tensor& tensor, Site token);
  /// Normed and rotated, in the declared order.
  virtual Heads transformed(Heads heads, Side side, const std::vector<Turn>& turns);

  virtual bool norms(Side side) const;
  virtual bool norms_first() const { return plugin().norm_order == ROPECHECK_NORM_BEFORE; }
  virtual Heads normed_heads(Heads heads, Side side);
  /// A group is a head, or all the heads of a token end to end.
  virtual Head normed(Head group, Side side);
  virtual double mean(const Head& group);
  virtual double mean_square(const Head& group);
  virtual double reciprocal_root(double mean_square);
  virtual bool adds_one() const { return plugin().norm_weight == ROPECHECK_WEIGHT_ONE_PLUS_W; }
  virtual double factor(Side side, Index channel);
  virtual double bias(Side side, Index channel);
};

}  // namespace ropecheck::plain
