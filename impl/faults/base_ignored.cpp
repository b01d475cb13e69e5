#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct BaseIgnored : Kernel {
  double base() const override { return 10000; }
};

const bool kBaseIgnored =
    add_fault<BaseIgnored>("base-ignored", "reference", "uses base 10000 whatever the spec says");

}  // namespace
}  // namespace ropecheck::plain
