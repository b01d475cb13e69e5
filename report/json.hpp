#pragma once

#include <string>

#include "properties/core/result.hpp"

namespace ropecheck {

/// docs/formats.md describes the document.
std::string json_report(const Result& result);

}  // namespace ropecheck
