#pragma once

#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

/// As Kernel, with a cos and a sin for each token, head and channel.
class UnevenTableKernel : public Kernel {
 public:
  static void declare(ropecheck_plugin& plugin) {
    plugin.angles = ROPECHECK_FROM_COS_SIN;
    plugin.table_layout = ROPECHECK_TABLE_FULL;
    plugin.table_heads = 1;
  }

 protected:
  virtual double entry(const Tensor& table, Site site, int plane, bool is_second) {
    const Pair<int> columns = channels(plane);
    const int column = is_second ? columns.second : columns.first;
    return fl(read(ropecheck_dtype(&table), address(table, site, column)));
  }

  std::vector<Turn> turns(Site, const Positions&, Side) override { return {}; }

  void rotate_heads(const Tensor& from, const Tensor& to, Site token,
                    const std::vector<Turn>& /*turns*/) override {
    for (Site site = token; site.head < heads(from); ++site.head) {
      Head head = load(from, site);
      for (int plane = 0; plane < planes(); ++plane) {
        const auto [first, second] = channels(plane);
        const auto turned = [&,
                             x = Pair<double>{fl(head[first]), fl(head[second])}](bool is_second) {
          const double sin = entry(*call().sin, site, plane, is_second);
          return rotate_pair(x,
                             {entry(*call().cos, site, plane, is_second), inverse() ? -sin : sin});
        };
        head[first] = turned(false).first;
        head[second] = turned(true).second;
      }
      store(to, site, head);
    }
  }
};

}  // namespace ropecheck::plain
