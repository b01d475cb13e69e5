#include "impl/plain/plugin.hpp"
#include "impl/plain/sharded.hpp"

namespace ropecheck::plain {
namespace {

struct PaddingBetweenCounted : PaddedKernel {
  Index position(Site site) override {
    const auto start_in = [&](const Tensor* starts) {
      return ropecheck_index_at(starts, site.row, 0);
    };
    return step(site) + start_in(call().cu_seqlens_padded) - start_in(call().cu_seqlens);
  }
};

FAULT(PaddingBetweenCounted, "reference", "counts positions from the unpadded cu_seqlens");

}  // namespace
}  // namespace ropecheck::plain
