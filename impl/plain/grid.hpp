#pragma once

#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

/// As Kernel, on the cells of a grid. A subclass may declare other coordinates.
class GridKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin);

 protected:
  int axes() const { return spec().axis_count; }
  bool is_spatial(int axis) const { return axis + 2 >= axes(); }
  virtual Index side(int axis) const { return ropecheck_index_at(call().grid, axis, 0); }
  virtual Index prefix_tokens() const { return plugin().prefix_tokens; }
  /// Along one axis, of the cell with this number.
  virtual Index index_of(Index cell, int axis) const;
  /// Of that index along the height or the width, before the scale.
  virtual float place(Index index, int axis) const;
  virtual Index text_start() const;

  Index position(Site site) override;
  double coordinate(Index /*position*/, int axis) override { return coordinates_.at(axis); }

 private:
  std::array<float, 4> coordinates_{};  ///< Of the token that is being rotated.
};

template <int kCoordinates, int kPrefixTokens = 0>
struct GridOf : GridKernel {
  static void declare(ropecheck_plugin& plugin) {
    GridKernel::declare(plugin);
    plugin.grid_coordinates = kCoordinates;
    plugin.prefix_tokens = kPrefixTokens;
  }
};

/// As in Qwen-Image.
struct CentredGrid : GridOf<ROPECHECK_GRID_CENTRED> {
  static void declare(ropecheck_plugin& plugin) {
    GridOf::declare(plugin);
    plugin.grid_text = 1;
  }
};

/// As in DINOv3.
struct NormalisedGrid : GridOf<ROPECHECK_GRID_NORMALISED, 3> {
  static void declare(ropecheck_plugin& plugin);
};

}  // namespace ropecheck::plain
