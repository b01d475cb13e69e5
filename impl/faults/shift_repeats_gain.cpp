#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct ShiftRepeatsGain : Cache {
  static void declare(ropecheck_plugin& plugin) { plugin.schedules = "default,yarn"; }
  void move_keys(Entry& entry, Index distance) override {
    rotate_keys(entry.keys, turns({}, {distance}, Side::key));
  }
};

FAULT(ShiftRepeatsGain, "composition", "a cache shift multiplies keys by the gain again");

}  // namespace
}  // namespace ropecheck::plain
