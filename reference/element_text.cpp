#include "reference/element_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ropecheck {

std::string index_text(Shape shape, Index vector, Index channel) {
  const Index token = vector / shape.heads;
  return fmt::format("[{},{},{},{}]", token / shape.tokens, token % shape.tokens,
                     vector % shape.heads, channel);
}

std::string comparison_text(long double actual, std::string_view relation, long double expected,
                            long double allowed, double ratio) {
  const long double size = std::max(std::fabs(actual), std::fabs(expected));
  const long double needed = std::log10(size / std::fabs(actual - expected)) + 3;
  const int digits = needed > 4 ? static_cast<int>(std::min<long double>(needed, 17)) : 4;
  std::string text = fmt::format("{:.{}g}, {} {:.{}g}", actual, digits, relation, expected, digits);
  if (std::isfinite(ratio)) text += fmt::format(", allowed ±{:.2g} ({:.3g}× over)", allowed, ratio);
  return text;
}

}  // namespace ropecheck
