#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct CopiesInput : Kernel {
  void rotate_head(Head& /*head*/, const std::vector<Turn>& /*turns*/) override {}
};

const bool kCopiesInput =
    add_fault<CopiesInput>("copies-input", "displacement", "returns its input");

}  // namespace
}  // namespace ropecheck::plain
