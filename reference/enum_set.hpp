#pragma once

#include <cstdint>
#include <initializer_list>

namespace ropecheck {

template <class Enum>
class EnumSet {
 public:
  constexpr EnumSet(std::initializer_list<Enum> members = {}) {
    for (const Enum member : members) bits_ |= std::uint32_t{1} << static_cast<unsigned>(member);
  }

  constexpr bool contains(Enum member) const { return overlaps({member}); }
  constexpr bool overlaps(EnumSet other) const { return (bits_ & other.bits_) != 0; }
  constexpr EnumSet& operator|=(EnumSet other) {
    bits_ |= other.bits_;
    return *this;
  }
  constexpr EnumSet operator|(EnumSet other) const { return other |= *this; }

 private:
  std::uint32_t bits_ = 0;
};

}  // namespace ropecheck
