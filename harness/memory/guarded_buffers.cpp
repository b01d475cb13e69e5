#include "harness/memory/guarded_buffers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reference/cloned.hpp"

namespace ropecheck {

ROPECHECK_CLONES void fill_halves(std::uint16_t* begin, Index count, std::uint16_t pattern) {
  for (Index i = 0; i < count; ++i) begin[i] = pattern;
}

namespace {

// Repeated, each is a NaN in every dtype, and one that no arithmetic produces.
constexpr std::uint16_t kPadding = 0xFFFA;
constexpr std::uint16_t kUnwritten = 0xFFF5;
constexpr Index kMargin = 4096;

/// 8-bit types have only one NaN in common, so there the two are alike.
void fill(std::byte* begin, Index bytes, std::uint16_t pattern, ElementType element) {
  if (size_of(element) == 1 || pattern == 0) {
    std::fill_n(begin, bytes, static_cast<std::byte>(pattern >> 8U));
  } else {
    fill_halves(reinterpret_cast<std::uint16_t*>(begin), bytes / 2, pattern);
  }
}

/// A single element is copied without a call.
[[gnu::always_inline]] inline void copy_run(std::byte* to, const std::byte* from, Index bytes) {
  if (bytes == 2) return store_as(to, load_as<std::uint16_t>(from));
  if (bytes == 4) return store_as(to, load_as<std::uint32_t>(from));
  if (bytes == 8) return store_as(to, load_as<std::uint64_t>(from));
  std::memcpy(to, from, bytes);
}

Index round_up(Index value, Index multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace

GuardedBuffers::GuardedBuffers(Arena& arena, Guard guard, bool sparse, bool two_margins)
    : arena_(arena), guard_(guard), sparse_(sparse), guard_margin_(two_margins ? kMargin : 0) {}

Strided GuardedBuffers::place(Operand slot, Strided tensor, Index gap, Index alignment,
                              Filling filling) {
  const Index lead = guard_margin_ + round_up(gap, alignment);
  const Index span = tensor.span();
  const Index used = lead + round_up(span, alignment);
  arena_.reserve(used + kMargin);
  const bool at_start = guard_ == Guard::start;
  const Index begin = at_start ? 0 : arena_.slot_bytes() - used - kMargin;
  tensor.start = {slot, at_start ? lead : begin + kMargin};
  const Index end = begin + used + kMargin;
  const bool is_dense = span == tensor.shape.elements() * size_of(tensor.element);
  const bool needs_no_fill =
      sparse_ ? filling == Filling::results : filling != Filling::padding && is_dense;
  const Index skipped = needs_no_fill ? span : 0;
  if (!sparse_ || !needs_no_fill) arena_.prefault({slot, begin}, end - begin);
  for (const auto& [from, to] :
       {std::pair{begin, tensor.start.offset}, {tensor.start.offset + skipped, end}})
    fill(pointer({slot, from}), to - from, sparse_ ? 0 : kPadding, tensor.element);
  regions_[slot] = {tensor, begin, end};
  return tensor;
}

void GuardedBuffers::write(const Strided& destination, const Tensor& source,
                           Index first_head) const {
  std::byte* slot = pointer({destination.start.slot, 0});
  const Index size = size_of(destination.element);
  const Index of_token = destination.shape.heads * destination.shape.channels * size;
  const Index skipped = source.shape().heads * source.shape().channels * size - of_token;
  const std::byte* from = source.data(first_head);
  Index left = of_token;
  destination.in_long_runs(skipped == 0 ? Dimension::batch : Dimension::heads)
      .for_each_run([&](Index offset, Index /*vector*/, Index /*channel*/, Index count) {
        if (left == 0) from += skipped, left = of_token;
        copy_run(slot + offset, from, count * size);
        from += count * size;
        left -= count * size;
      });
}

Tensor GuardedBuffers::read(const Strided& source) const {
  const std::byte* slot = pointer({source.start.slot, 0});
  const Index size = size_of(source.element);
  const Strided runs = source.in_long_runs();
  if (runs.shape.vectors() == 1 && runs.strides.channels == 1) {
    TensorBuilder whole(static_cast<DType>(source.element), source.shape);
    whole.append(pointer(source.start), source.shape.elements() * size);
    return whole.finish();
  }
  Tensor result(static_cast<DType>(source.element), source.shape);
  std::byte* to = result.data();
  runs.for_each_run([&](Index offset, Index /*vector*/, Index /*channel*/, Index count) {
    copy_run(to, slot + offset, count * size);
    to += count * size;
  });
  return result;
}

void GuardedBuffers::poison(const Strided& output) const {
  std::byte* slot = pointer({output.start.slot, 0});
  output.in_long_runs().for_each_run(
      [&](Index offset, Index /*vector*/, Index /*channel*/, Index count) {
        fill(slot + offset, count * size_of(output.element), kUnwritten, output.element);
      });
}

std::map<Operand, std::array<Index, 2>> GuardedBuffers::regions() const {
  std::map<Operand, std::array<Index, 2>> ranges;
  for (const auto& [slot, region] : regions_) ranges[slot] = {region.begin, region.end};
  return ranges;
}

void GuardedBuffers::snapshot() {
  for (auto& [slot, region] : regions_) {
    region.before.assign(pointer({slot, region.begin}), pointer({slot, region.end}));
  }
}

std::optional<Failure> GuardedBuffers::find_unwritten(Operand operand,
                                                      const Strided& output) const {
  const Index size = size_of(output.element);
  if (size == 1) return std::nullopt;  // A kernel may write that NaN too.
  std::array<std::byte, 8> unwritten{};
  fill(unwritten.data(), size, kUnwritten, output.element);
  const std::byte* slot = pointer({output.start.slot, 0});
  std::string first;
  Index total = 0;
  output.for_each_run([&](Index offset, Index vector, Index channel, Index count) {
    for (Index i = 0; i < count; ++i) {
      const std::byte* element = slot + offset + i * size;
      if (*element != unwritten[0] || std::memcmp(element, unwritten.data(), size) != 0) continue;
      if (total++ == 0) first = index_text(output.shape, vector, channel + i);
    }
  });
  if (total == 0) return std::nullopt;
  return Failure{FailureKind::memory, std::string(kClaimAllWritten),
                 fmt::format("{}{} was never written ({} of {} elements)", name(operand), first,
                             total, output.shape.elements())};
}

std::optional<Failure> GuardedBuffers::audit(const std::map<Operand, Strided>& outputs) {
  for (const auto& entry : outputs) {
    const Strided& output = entry.second;
    const Region& region = regions_.at(output.start.slot);
    std::byte* slot = pointer({output.start.slot, 0});
    output.in_long_runs().for_each_run(
        [&](Index offset, Index /*vector*/, Index /*channel*/, Index count) {
          copy_run(slot + offset, &region.before[offset - region.begin],
                   count * size_of(output.element));
        });
  }
  for (const auto& [slot, region] : regions_) {
    if (auto failure = find_change(region)) return failure;
  }
  return std::nullopt;
}

std::optional<Failure> GuardedBuffers::find_change(const Region& region) const {
  const Strided& tensor = region.tensor;
  const Operand slot = tensor.start.slot;
  const std::byte* now = pointer({slot, region.begin});
  if (std::memcmp(now, region.before.data(), region.before.size()) == 0) return std::nullopt;
  const Index changed =
      region.begin + (std::mismatch(region.before.begin(), region.before.end(), now).second - now);

  Failure failure{FailureKind::memory, "nothing but the output is written",
                  "the kernel wrote " + describe({slot, changed})};
  const Index size = size_of(tensor.element);
  tensor.for_each_run([&](Index offset, Index vector, Index channel, Index count) {
    if (changed < offset || changed >= offset + count * size) return;
    failure.claim = "inputs are unchanged";
    failure.detail =
        fmt::format("the kernel overwrote {}{}", name(slot),
                    index_text(tensor.shape, vector, channel + (changed - offset) / size));
  });
  return failure;
}

std::string GuardedBuffers::describe(Address address) const {
  const auto found = regions_.find(address.slot);
  if (found == regions_.end()) return "far outside its buffers";
  const Strided& tensor = found->second.tensor;
  const Index offset = address.offset - tensor.start.offset;
  const std::string_view buffer = name(address.slot);
  if (offset < 0) return fmt::format("{} bytes before the start of {}", -offset, buffer);
  if (offset < tensor.span())
    return fmt::format("in the padding of {}, at byte {}", buffer, offset);
  if (offset == tensor.span()) return fmt::format("just past the end of {}", buffer);
  return fmt::format("{} bytes past the end of {}", offset - tensor.span(), buffer);
}

}  // namespace ropecheck
