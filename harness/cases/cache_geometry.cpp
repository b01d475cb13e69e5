#include "harness/cases/cache_geometry.hpp"

#include <numeric>

#include "harness/cases/inputs.hpp"

namespace ropecheck {
namespace {

constexpr Index kTileBytes = 16;
/// A prime, so that the contents do not repeat from slot to slot.
constexpr Index kInitialPeriod = 1021;

const Tensor& initial_period(DType dtype) {
  static const auto periods = [] {
    std::vector<Tensor> all;
    for (const DType each : all_values<DType>()) {
      Tensor& period = all.emplace_back(each, Shape{1, 1, 1, kInitialPeriod});
      for (Index i = 0; i < kInitialPeriod; ++i)
        period.set(0, i, static_cast<double>(16 + mix(i, 0) % 400) * (mix(i, 1) % 2 == 0 ? 1 : -1));
    }
    return all;
  }();
  return periods.at(static_cast<std::size_t>(dtype));
}

bool is_tiled(CacheLayout layout) {
  return layout == CacheLayout::tiled || layout == CacheLayout::shuffled;
}

}  // namespace

Index CacheGeometry::tile() const {
  const Index of_keys = std::gcd(kTileBytes / size_of(dtype), channels);
  return layout == CacheLayout::shuffled ? std::gcd(of_keys, block_size) : of_keys;
}

std::vector<Index> CacheGeometry::shape() const {
  const Index x = tile();
  if (is_tiled(layout) && !holds_values) return {blocks, heads, channels / x, block_size, x};
  switch (layout) {
    case CacheLayout::hnd:
      return {blocks, heads, block_size, channels};
    case CacheLayout::flat:
      return {blocks, heads * channels};
    case CacheLayout::tiled:
      return {blocks, heads, channels, block_size};
    case CacheLayout::shuffled:
      return {blocks, heads, block_size / x, channels, x};
    case CacheLayout::mla:
      return {blocks, block_size, channels};
    default:
      return {blocks, block_size, heads, channels};
  }
}

std::vector<Index> CacheGeometry::strides() const {
  std::vector<Index> result = shape();
  std::exclusive_scan(result.rbegin(), result.rend(), result.rbegin(), Index{1}, std::multiplies{});
  result.front() = block_stride();
  return result;
}

Index CacheGeometry::offset(Index slot, Index head, Index channel) const {
  const Index token = slot % block_size;
  const Index block = slot / block_size * block_stride();
  const Index of_head = block + head * block_size * channels;
  if (layout == CacheLayout::hnd) return of_head + token * channels + channel;
  if (!is_tiled(layout)) return block + (token * heads + head) * channels + channel;
  if (holds_values && layout == CacheLayout::tiled) return of_head + channel * block_size + token;
  const Index x = tile();
  return of_head + (holds_values ? (token / x * channels + channel) * x + token % x
                                 : (channel / x * block_size + token) * x + channel % x);
}

void CacheGeometry::for_each_run(Index slot,
                                 const std::function<void(Index, Index, Index)>& visit) const {
  const Index run = !is_tiled(layout) ? channels : (holds_values ? 1 : tile());
  for (Index head = 0; head < heads; ++head) {
    const Index first = offset(slot, head, 0);
    const Index step = offset(slot, head, run) - first;
    for (Index i = 0; i < channels / run; ++i)
      visit(first + i * step, head * channels + i * run, run);
  }
}

Tensor CacheGeometry::initial_memory() const {
  TensorBuilder memory(dtype, {1, 1, 1, span()});
  for (Index done = 0; done < span(); done += kInitialPeriod)
    memory.append(initial_period(dtype).data(),
                  std::min(kInitialPeriod, span() - done) * size_of(dtype));
  return memory.finish();
}

Tensor CacheGeometry::gather(const Tensor& memory, std::span<const Index> slots, Index batch,
                             Index tokens) const {
  Tensor result(dtype, {batch, tokens, heads, channels});
  for (Index token = 0; token < batch * tokens; ++token) {
    if (slots[token] < 0 || slots[token] >= this->slots()) {
      blank_token(result, token);
      continue;
    }
    for_each_run(slots[token], [&](Index offset, Index element, Index count) {
      std::memcpy(result.data(token * heads, element), memory.data(0, offset),
                  count * size_of(dtype));
    });
  }
  return result;
}

std::optional<Index> CacheGeometry::stray_write(const Tensor& memory,
                                                std::span<const Index> slots) const {
  Tensor expected = initial_memory();
  for (const Index slot : slots) {
    if (slot < 0 || slot >= this->slots()) continue;
    for_each_run(slot, [&](Index offset, Index /*element*/, Index count) {
      std::memcpy(expected.data(0, offset), memory.data(0, offset), count * size_of(dtype));
    });
  }
  const Index bytes = span() * size_of(dtype);
  if (std::memcmp(memory.data(), expected.data(), bytes) == 0) return std::nullopt;
  const Index changed =
      (std::mismatch(memory.data(), memory.data() + bytes, expected.data()).first - memory.data()) /
      size_of(dtype);
  Index found = -1;
  const Index first = changed / block_stride() * block_size;
  for (Index slot = first; slot < first + block_size; ++slot) {
    for_each_run(slot, [&](Index offset, Index /*element*/, Index count) {
      if (changed >= offset && changed < offset + count) found = slot;
    });
  }
  return found;
}

}  // namespace ropecheck
