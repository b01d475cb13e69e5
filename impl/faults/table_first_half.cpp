#include "impl/plain/plugin.hpp"
#include "impl/plain/uneven_table.hpp"

namespace ropecheck::plain {
namespace {

struct TableFirstHalf : UnevenTableKernel {
  double entry(const Tensor& table, Site site, int plane, bool /*is_second*/) override {
    return UnevenTableKernel::entry(table, site, plane, false);
  }
};

FAULT(TableFirstHalf, "reference", "reads half of a full-width table");

}  // namespace
}  // namespace ropecheck::plain
