#include "impl/plain/norming.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct NormForgotten : NormingKernel {
  bool norms(Side /*side*/) const override { return false; }
};

FAULT(NormForgotten, "reference", "rotates without the declared norm");

}  // namespace
}  // namespace ropecheck::plain
