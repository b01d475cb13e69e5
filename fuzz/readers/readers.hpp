// What must hold for our own readers, whatever bytes they are given. Each returns whether the text
// was accepted. A refusal is an InputError; anything else that is thrown is a fault.
#pragma once

#include <string_view>

namespace ropecheck::fuzz {

/// An accepted case is written, and read back the same.
bool exercise_case_reader(std::string_view text);

/// An accepted config gives valid specs, with finite frequencies and gains.
bool exercise_config_reader(std::string_view text);

}  // namespace ropecheck::fuzz
