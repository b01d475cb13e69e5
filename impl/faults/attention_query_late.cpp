#include "impl/plain/attention.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct AttentionQueryLate : Attention {
  std::vector<Turn> turns(Site site, const Positions& at, Side side) override {
    return Attention::turns(site, {at[0] + (side == Side::query ? 1 : 0)}, side);
  }
};

FAULT(AttentionQueryLate, "displacement", "rotates the query one position late");

}  // namespace
}  // namespace ropecheck::plain
