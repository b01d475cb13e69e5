// The plain kernel with all that a serving stack fuses into it, as far as its plug-in declares:
// after the norm and the rotation come scales, a paged write, a gate and MLA's unrotated parts.
#pragma once

#include "impl/plain/norming.hpp"

namespace ropecheck::plain {

enum class Part { q, k, v };

class ServingKernel : public NormingKernel {
 public:
  /// Packed tokens, written to an NHD cache by slots, with no norm.
  static void declare(ropecheck_plugin& plugin);

 protected:
  /// A head in a cache, or in the scales of one.
  struct Place {
    Index block;
    Index offset;
    Index head;
  };
  /// A head as it is stored, with the dynamic scale of each group.
  struct Scaled {
    Head values;
    Head scales;
  };

  void rotate_token(Site token, const Positions& at) override;
  /// What to do with a token whose slot is negative: one of ROPECHECK_PADDING_...
  virtual int padding() const { return plugin().padding_slots; }
  virtual Head joined(const Head& rotated, const Head& unrotated);
  virtual void copy_gate(Site token, const Positions& at);

  virtual Scaled scaled(Head head, Part part, Type type);
  virtual double static_scale(Part part);
  virtual bool divides() const { return plugin().scale_mode == ROPECHECK_SCALE_DIVIDE; }
  virtual double dynamic_scale(const Head& group, Type type);

  Index block_size() const;
  virtual Index slot(Site token);
  virtual Place place_of(Index slot, Index head);
  virtual void* cache_address(const Tensor& cache, Part part, Place place, Index channel);
  virtual void write_cache(Part part, Site token, Index slot, const Heads& heads);

 private:
  Heads whole_heads(Side side, Site token);
  void write_output(Side side, Site token, const Heads& heads);
  void store_scaled(const Tensor& tensor, Site site, const Head& head);
};

/// With a cache in 8 bits, and a scale for k and for V.
class QuantisingServingKernel : public ServingKernel {
 public:
  static void declare(ropecheck_plugin& plugin);
};

/// q and the cache in 8 bits, with scales that the kernel picks.
class DynamicServingKernel : public ServingKernel {
 public:
  static void declare(ropecheck_plugin& plugin);
};

/// One shared key, and unrotated parts in tensors of their own.
class LatentKernel : public ServingKernel {
 public:
  static void declare(ropecheck_plugin& plugin);
};

/// A norm, a gate beside each head of q, and no cache.
class GatedKernel : public ServingKernel {
 public:
  static void declare(ropecheck_plugin& plugin);
};

}  // namespace ropecheck::plain
