#include "impl/plain/attention.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct AttentionKeysUnrotated : Attention {
  std::vector<Turn> turns(Site site, const Positions& at, Side side) override {
    return Attention::turns(site, side == Side::query ? at : Positions{}, side);
  }
};

FAULT(AttentionKeysUnrotated, "displacement", "attends to keys that are not rotated");

}  // namespace
}  // namespace ropecheck::plain
