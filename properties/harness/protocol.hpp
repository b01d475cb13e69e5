// What the engine and a worker say to each other: one line of JSON each way. The worker speaks
// first, with a Greeting, and then answers each Request with a Reply.
#pragma once

#include <optional>
#include <string>

#include "properties/core/declaration.hpp"
#include "properties/harness/frame.hpp"

namespace ropecheck {

/// What a worker inherits.
constexpr int kWorkerSocket = 3;
constexpr int kWorkerArena = 4;

struct Greeting {
  std::optional<Declaration> declaration;
  std::string error;  ///< Why there is none.
};

/// With neither field, a request to destroy the instance.
struct Request {
  std::optional<Spec> create;
  std::optional<Frame> call;
};

/// For Greeting, Request and Reply.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(const std::string& line);

}  // namespace ropecheck
