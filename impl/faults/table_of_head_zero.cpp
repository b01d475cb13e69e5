#include "impl/plain/plugin.hpp"
#include "impl/plain/uneven_table.hpp"

namespace ropecheck::plain {
namespace {

struct TableOfHeadZero : UnevenTableKernel {
  double entry(const Tensor& table, Site site, int plane, bool is_second) override {
    return UnevenTableKernel::entry(table, {site.row, site.token}, plane, is_second);
  }
};

FAULT(TableOfHeadZero, "reference", "turns every head by the first head's angles");

}  // namespace
}  // namespace ropecheck::plain
