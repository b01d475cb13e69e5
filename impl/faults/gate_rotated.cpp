#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct GateRotated : GatedKernel {
  void copy_gate(Site token, const Positions& at) override {
    rotate_heads(*call().gate, *call().gate_out, token, turns(token, at, Side::query));
  }
};

FAULT(GateRotated, "reference", "rotates the gate along with q");

}  // namespace
}  // namespace ropecheck::plain
