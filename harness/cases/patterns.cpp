#include "harness/cases/patterns.hpp"

#include "reference/cloned.hpp"

namespace ropecheck {
namespace {

double special(DType dtype, std::uint64_t bits) {
  const std::array<double, 6> values{0.0,
                                     std::numeric_limits<double>::infinity(),
                                     std::numeric_limits<double>::quiet_NaN(),
                                     smallest_subnormal(dtype),
                                     smallest_normal(dtype),
                                     largest_finite(dtype)};
  return with_sign(bits, values.at((bits >> 1U) % values.size()));
}

}  // namespace

/// Each is the sum of four uniform numbers, scaled to variance 1.
ROPECHECK_CLONES void draw_gaussians(std::uint64_t head_bits, double* head, std::size_t count) {
  for (std::size_t channel = 0; channel < count; ++channel) {
    const std::uint64_t bits = mix(head_bits, channel);
    constexpr std::uint64_t kEveryOther = 0x0000FFFF0000FFFFU;
    const std::uint64_t pairs = (bits & kEveryOther) + (bits >> 16U & kEveryOther);
    const auto sum = static_cast<int>((pairs & 0xFFFFFFFFU) + (pairs >> 32U));
    head[channel] = (sum - 131070) * (1 / 37837.23);
  }
}

void draw_head(Pattern pattern, DType dtype, std::uint64_t head_bits, std::span<double> head) {
  draw_gaussians(head_bits, head.data(), head.size());
  const auto scale_by = [&](double factor) {
    for (double& value : head) value *= factor;
  };
  const auto change_each = [&](const auto& change) {
    for (std::size_t channel = 0; channel < head.size(); ++channel) {
      const std::uint64_t bits = mix(head_bits, channel);
      head[channel] = change(head[channel], bits, mix(bits, 1));
    }
  };
  using Bits = std::uint64_t;
  switch (pattern) {
    case Pattern::wide: {
      // Half of the f64 heads stay within f32, for kernels that compute in it.
      const bool narrow = dtype == DType::f64 && (head_bits & 1U) != 0;
      const int reach = format_of(narrow ? DType::f32 : dtype).max_exponent - 3;
      const auto factor = [reach](Bits source) {
        return power_of_two(static_cast<int>(source % (2 * reach + 1)) - reach);
      };
      if ((head_bits & 2U) != 0) return scale_by(factor(head_bits >> 2U));
      return change_each([&](double value, Bits, Bits choice) { return value * factor(choice); });
    }
    case Pattern::subnormal:
      scale_by(smallest_normal(dtype));
      return scale_by(power_of_two(-static_cast<int>(head_bits % format_of(dtype).digits)));
    case Pattern::largest:
      return change_each(
          [largest = largest_finite(dtype), divisor = static_cast<double>(1 + head_bits % 3)](
              double, Bits bits, Bits choice) {
            return with_sign(bits, largest * (choice % 8 == 0 ? 1 : uniform(bits)) / divisor);
          });
    case Pattern::sparse:
      return change_each([](double value, Bits bits, Bits choice) {
        return choice % 4 == 0 ? value : with_sign(bits, 0.0);
      });
    case Pattern::faint:
      if (head_bits % 8 == 0) return std::fill(head.begin(), head.end(), 0.0);
      return scale_by(power_of_two(-static_cast<int>(head_bits / 8 % 15)));
    case Pattern::special:
      if ((head_bits & 1U) == 0) return;
      return change_each([dtype](double value, Bits bits, Bits choice) {
        return choice % 4 == 0 ? special(dtype, bits) : value;
      });
    default:
      return;
  }
}

}  // namespace ropecheck
