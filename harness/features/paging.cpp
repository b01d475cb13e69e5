#include "harness/features/paging.hpp"

#include <fmt/core.h>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

constexpr Index kUsualBlockSize = 4;
constexpr Index kLargestPagingValue = 4096;
constexpr double kMostCacheElements = 0x1p28;
/// Blocks are drawn small enough for a cache of this size, or of a few times the call's.
constexpr Index kCheapCacheElements = Index{1} << 16;

Index cached_heads(const Declaration& d, const Call& call) {
  return d.takes_k() ? call.k_heads : call.q_heads;
}

std::vector<Index> block_sizes_for(const Declaration& d) {
  if (!d.block_sizes.empty()) return {d.block_sizes.begin(), d.block_sizes.end()};
  return {1, 2, 3, 4, 5, 7, 8, 12, 16, 16, 17, 32, 48, 64, 128, 256};
}

void validate_layout(const Declaration& d) {
  require(d.cache_layout != CacheLayout::mla || (!d.takes_v() && d.shared_key && d.takes_k()),
          "cache_layout mla holds one key and no V; take q and k alone, and declare shared_key");
  require(d.cache_layout != CacheLayout::flat ||
              (d.block_sizes.empty() && d.cache_addressing == Addressing::slots),
          "a flat cache has no blocks; take slots, and leave out block_sizes");
  require(std::ranges::all_of(d.block_sizes,
                              [](int size) { return size > 0 && size <= kLargestPagingValue; }),
          fmt::format("block_sizes must be from 1 to {}", kLargestPagingValue));
  require(
      d.returns != (d.takes_k() ? Returns::nothing : Returns::q),
      d.takes_k()
          ? "q is not cached, and so must be returned; declare returns q"
          : "the one tensor is returned by default; if it is only cached, declare returns nothing");
}

class PagingFeature final : public Feature {
 public:
  PagingFeature()
      : Feature({.name = "other block sizes",
                 .noun = "a paged cache",
                 .refusal = "no cache_layout is declared",
                 .part = FeaturePart::types,
                 .is_specialised = true,
                 .needs_every_token = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.cache_layout = choice<CacheLayout>(plugin.cache_layout, "cache_layout");
    d.cache_addressing = choice<Addressing>(plugin.cache_addressing, "cache_addressing");
    d.returns = choice<Returns>(plugin.returns, "returns");
    d.block_sizes = listed(plugin.block_sizes);
  }
  void validate(const Declaration& d) const override {
    if (is_declared(d)) return validate_layout(d);
    const auto details = [](const FusedDeclaration& f) {
      return std::tie(f.cache_addressing, f.padding_slots, f.returns, f.block_sizes,
                      f.cache_dtypes);
    };
    require(details(d) == details(FusedDeclaration()),
            "a block table, padding_slots, returns, block_sizes and cache_dtypes describe a cache; "
            "declare cache_layout");
  }
  bool is_declared(const Declaration& d) const override { return d.writes_cache(); }

  bool is_used(const Call& call) const override { return call.paging != Paging{}; }
  void remove(Call& call) const override { call.paging = {}; }

  Objection malformation(const Call& call) const override {
    const auto [least, most] =
        std::minmax({call.paging.block_size, call.paging.spare_blocks, call.paging.gap});
    if (least >= 0 && most <= kLargestPagingValue) return std::nullopt;
    return fmt::format("block_size, spare_blocks and gap must be from 0 to {}",
                       kLargestPagingValue);
  }

  Objection objection(const SentCall& sent) const override {
    const auto& [d, spec, call] = sent;
    if (!is_declared(d)) return Feature::objection(sent);
    if (!d.block_sizes.empty() && std::ranges::count(d.block_sizes, block_size_of(d, call)) == 0)
      return fmt::format("block size {} is not declared", call.paging.block_size);
    if (call.paging.gap != 0 && d.strides == Strides::dense) return "the cache is not dense";
    const CacheGeometry cache = geometry_of(sent, Product::k_cache);
    if (static_cast<double>(cache.blocks) * static_cast<double>(cache.block_stride()) >
        kMostCacheElements)
      return "the cache would pass 2^28 elements";
    return std::nullopt;
  }

  std::string describe(const Call& call) const override {
    const auto [size, spare, gap] = call.paging;
    return fmt::format("{}{}{}", size == 0 ? "a cache" : fmt::format("blocks of {}", size),
                       spare == 0 ? "" : fmt::format(" with {} to spare", spare),
                       gap == 0 ? "" : " and gaps between");
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const auto& [d, spec, scale, call, needs_distinct_angles] = drawn;
    const Index of_token = cached_heads(d, call) * spec.head_dim;
    const Index rows = std::ssize(call.boundaries()) - 1;
    const Index largest =
        std::max(kCheapCacheElements / of_token, 4 * call.batch * call.tokens) / (2 * rows + 2);
    std::vector<Index> sizes = block_sizes_for(d);
    std::erase_if(sizes, [&](Index size) { return size > largest; });
    if (sizes.empty()) sizes = {std::ranges::min(block_sizes_for(d))};
    if (d.cache_layout == CacheLayout::flat) sizes = {0};
    return with(
        call, &Call::paging,
        construct<Paging>(elementOf(sizes), either(40, between(1, 2), 0),
                          either(d.strides == Strides::dense ? 0 : 25, one_of({1, 8, 64}), 0)));
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all{[](Call& simpler) { simpler.paging.gap = 0; },
                                    [](Call& simpler) { simpler.paging.spare_blocks = 0; }};
    for (const Index size : toward(1, call.paging.block_size))
      all.emplace_back([size](Call& simpler) { simpler.paging.block_size = size; });
    return all;
  }

  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    const std::vector<Index> sizes = block_sizes_for(d);
    call.paging = {sizes[bits % sizes.size()], static_cast<Index>(bits >> 32U) % 3,
                   call.paging.gap};
    if (d.cache_addressing == Addressing::block_table) call.slots.clear();
  }
};

}  // namespace

const Feature& paging_feature() {
  static const PagingFeature feature;
  return feature;
}

Index block_size_of(const Declaration& d, const Call& call) {
  if (d.cache_layout == CacheLayout::flat) return 1;
  if (call.paging.block_size != 0) return call.paging.block_size;
  return d.block_sizes.empty() ? kUsualBlockSize : std::ranges::min(d.block_sizes);
}

CacheGeometry geometry_of(const SentCall& sent, Product product) {
  const auto& [d, spec, call] = sent;
  const std::vector<Index> slots = slots_of(d, call);
  const Index last = slots.empty() ? 0 : std::max<Index>(std::ranges::max(slots), 0);
  const DType dtype = dtype_of(d, call, product);
  return {.layout = d.cache_layout,
          .holds_values = product == Product::v_cache,
          .dtype = dtype,
          .blocks = last / block_size_of(d, call) + 1 + call.paging.spare_blocks,
          .block_size = block_size_of(d, call),
          .heads = cached_heads(d, call),
          .channels = spec.head_dim,
          .gap = call.paging.gap * std::max(d.alignment / size_of(dtype), 1)};
}

CacheGeometry geometry_of_scales(const SentCall& sent, Product product, Index groups) {
  const CacheGeometry cache = geometry_of(sent, product);
  return {.blocks = cache.blocks,
          .block_size = cache.block_size,
          .heads = cache.heads,
          .channels = groups};
}

}  // namespace ropecheck
