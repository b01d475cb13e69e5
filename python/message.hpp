// A function of the native library that can fail returns its message, or null.
#pragma once

#include <exception>
#include <string>
#include <utility>

namespace ropecheck {

/// Valid until this thread's next call.
inline const char* kept(std::string text) {
  thread_local std::string message;
  message = std::move(text);
  return message.c_str();
}

template <class Action>
const char* message_from(const Action& action) {
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    return kept(error.what());
  }
}

}  // namespace ropecheck
