#include <algorithm>

#include "impl/plain/plugin.hpp"
#include "impl/plain/serving.hpp"

namespace ropecheck::plain {
namespace {

struct MlaJoinedBackwards : LatentKernel {
  Scaled scaled(Head head, Part part, Type type) override {
    std::rotate(head.begin(),
                head.begin() + (first_rotated() == 0 ? spec().rotary_dim : first_rotated()),
                head.end());
    return LatentKernel::scaled(head, part, type);
  }
};

FAULT(MlaJoinedBackwards, "reference", "joins MLA's two parts in the other order");

}  // namespace
}  // namespace ropecheck::plain
