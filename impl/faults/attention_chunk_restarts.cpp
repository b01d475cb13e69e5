#include "impl/plain/attention.hpp"
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct AttentionChunkRestarts : CachingAttention {
  Index appended_position(Site token) override { return token.token; }
};

FAULT(AttentionChunkRestarts, "kv-cache-offset", "attention that counts from 0 in each chunk");

}  // namespace
}  // namespace ropecheck::plain
