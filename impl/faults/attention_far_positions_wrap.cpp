#include "impl/plain/attention.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct AttentionFarPositionsWrap : CachingAttention {
  Index appended_position(Site token) override { return stored(token.row) % 2048; }
};

FAULT(AttentionFarPositionsWrap, "kv-cache-offset",
      "attention whose positions start again after 2048");

}  // namespace
}  // namespace ropecheck::plain
