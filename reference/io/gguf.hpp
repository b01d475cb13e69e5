// The header of a GGUF file, and its few small tensors that bear on RoPE. No weight is read.
#pragma once

#include <istream>

#include "reference/io/json.hpp"

namespace ropecheck {

constexpr std::string_view kGgufMagic = "GGUF";

/// One object: the file's keys, but for its tokenizer's, and each tensor whose name has "rope_f" in
/// it as a list of numbers. The stream must be seekable. Throws InputError.
Json parse_gguf(std::istream& stream);

}  // namespace ropecheck
