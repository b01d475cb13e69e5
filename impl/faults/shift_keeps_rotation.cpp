#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct ShiftKeepsRotation : Cache {
  void move_keys(Entry& /*entry*/, Index /*distance*/) override {}
};

const bool kShiftKeepsRotation = add_fault<ShiftKeepsRotation>(
    "shift-keeps-rotation", "composition", "a cache shift moves keys without re-rotating them");

}  // namespace
}  // namespace ropecheck::plain
