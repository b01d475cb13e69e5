#include "harness/memory/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace ropecheck {
namespace {

constexpr Index kSlots = names(Operand{}).size();
constexpr Index kSmallestSlot = Index{4} << 20;
/// A guard, the slot, a guard, all of one size: an index that wraps at 32 bits still lands in one.
constexpr Index kPitch = 3;
/// MADV_POPULATE_WRITE, which older headers lack.
constexpr int kPopulateWrite = 23;

std::byte* mapped(void* where, Index bytes, int protection, int flags, int fd, Index offset) {
  void* result = mmap(where, bytes, protection, flags | MAP_NORESERVE, fd, offset);
  checked(result == MAP_FAILED ? -1 : 0, "cannot map shared memory");
  return static_cast<std::byte*>(result);
}

}  // namespace

Arena::Arena()
    : file_(checked(memfd_create("ropecheck", MFD_CLOEXEC), "cannot create shared memory")) {
  initialise();
}

void Arena::initialise() { reserve(kSmallestSlot); }

Arena::~Arena() {
  if (base_ != nullptr) munmap(base_, kSlots * kPitch * slot_bytes_);
}

void Arena::reserve(Index bytes) {
  if (bytes <= slot_bytes_) return;
  map(static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(bytes))));
  clear();
}

void Arena::clear() {
  checked(ftruncate(fd(), 0), "cannot clear shared memory");
  checked(ftruncate(fd(), kSlots * slot_bytes_), "cannot size shared memory");
}

void Arena::map(Index slot_bytes) {
  if (slot_bytes == slot_bytes_) return;
  const Index span = kSlots * kPitch * slot_bytes;
  std::byte* base = mapped(nullptr, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base_ != nullptr) munmap(base_, kSlots * kPitch * slot_bytes_);
  base_ = base;
  slot_bytes_ = slot_bytes;
  for (const Operand slot : all_values<Operand>()) {
    mapped(pointer({slot, 0}), slot_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd(),
           static_cast<Index>(slot) * slot_bytes);
  }
  madvise(base_, span, MADV_DONTDUMP);
}

void Arena::prefault(Address start, Index bytes) const {
  constexpr Index kWorthACall = Index{1} << 20;
  if (bytes < kWorthACall) return;
  const Index lead = start.offset % sysconf(_SC_PAGE_SIZE);
  // Where Linux is older than 5.14 this fails, and the pages fault as usual.
  madvise(pointer(start) - lead, lead + bytes, kPopulateWrite);
}

void Arena::make_private(Address start, Index bytes) const {
  const Index lead = start.offset % sysconf(_SC_PAGE_SIZE);
  std::byte* first = pointer(start) - lead;
  const std::vector<std::byte> contents(first, first + lead + bytes);
  mapped(first, lead + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
         0);
  std::ranges::copy(contents, first);
}

std::byte* Arena::pointer(Address address) const {
  return base_ + (static_cast<Index>(address.slot) * kPitch + 1) * slot_bytes_ + address.offset;
}

std::optional<Address> Arena::address_of(const void* pointer) const {
  const auto distance = static_cast<Index>(reinterpret_cast<std::uintptr_t>(pointer) -
                                           reinterpret_cast<std::uintptr_t>(base_));
  const Index pitch = kPitch * slot_bytes_;
  if (distance < 0 || distance >= kSlots * pitch) return std::nullopt;
  return Address{static_cast<Operand>(distance / pitch), distance % pitch - slot_bytes_};
}

}  // namespace ropecheck
