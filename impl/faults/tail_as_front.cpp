#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct TailAsFront : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.windows = ROPECHECK_FRONT | ROPECHECK_TAIL;
  }
  void read_spec(ropecheck_spec& spec) const override { spec.window = ROPECHECK_FRONT; }
};

const bool kTailAsFront = add_fault<TailAsFront>(
    "tail-as-front", "pass-through", "rotates the first channels where the last should turn");

}  // namespace
}  // namespace ropecheck::plain
