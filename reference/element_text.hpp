// How messages name an element, and say how wrong it is.
#pragma once

#include <string>
#include <string_view>

#include "reference/tensor.hpp"

namespace ropecheck {

/// "[row,token,head,channel]".
std::string index_text(Shape shape, Index vector, Index channel);

/// "0.5, exact 0.54, allowed ±0.001 (40× over)", with enough digits to show the difference.
std::string comparison_text(long double actual, std::string_view relation, long double expected,
                            long double allowed, double ratio);

}  // namespace ropecheck
