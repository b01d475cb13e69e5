#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct AutocastAngles : Kernel {
  double angle(Index position, int plane) override {
    return rounded(ROPECHECK_BF16, Kernel::angle(position, plane));
  }
};

const bool kAutocastAngles =
    add_fault<AutocastAngles>("autocast-angles", "reference", "forms the angle in bf16");

}  // namespace
}  // namespace ropecheck::plain
