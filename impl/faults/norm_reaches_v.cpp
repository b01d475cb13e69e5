#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormReachesV : NormingKernel {
  static void declare(ropecheck_plugin& plugin) {
    NormingKernel::declare(plugin);
    plugin.tensors = ROPECHECK_QKV;
    plugin.packed = ROPECHECK_PACKED_QKV;
  }
  void copy_values(Site token, const std::vector<Turn>& /*turns*/) override {
    for (Site site = token; site.head < heads(*call().v); ++site.head)
      store(*call().v_out, site, normed(load(*call().v, site), Side::key));
  }
};

FAULT(NormReachesV, "reference", "norms every head of a packed QKV");

}  // namespace
}  // namespace ropecheck::plain
