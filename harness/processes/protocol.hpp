// What the engine and a worker say to each other: one line of JSON each way. The worker speaks
// first, with a Greeting, and then answers each Request with a Reply. A worker that is not resident
// gets each call as the words of its Frame instead.
#pragma once

#include "harness/cases/schema.hpp"
#include "harness/memory/frame.hpp"

namespace ropecheck {

/// What a worker inherits.
constexpr int kWorkerSocket = 3;
constexpr int kWorkerArena = 4;
/// The exit status of a worker that sent its own last reply.
constexpr int kWorkerAnswered = 97;

struct Greeting {
  std::optional<Declaration> declaration;
  std::string error;  ///< Why there is no declaration.
  /// The worker took long to start, as Python does, and may be slow on a first call.
  bool resident = false;
};

/// With no field, a request to destroy the instance.
struct Request {
  std::optional<Spec> create;
  std::optional<Frame> call;
  /// Asks a resident worker to return to its state after loading. It may decline.
  bool refresh = false;
  /// The call's tensors and regions are those of the instance's last call, and are left out.
  bool same_buffers = false;
};

JSON_FIELDS(Address, ALWAYS(slot, offset));
JSON_FIELDS(Buffer, ALWAYS(start, element, shape, strides));
JSON_FIELDS(Frame, ALWAYS(operation, slot_bytes, tensors, scalars), IF_SET(regions, holds_result));
JSON_FIELDS(Reply, ALWAYS(answer),
            IF_SET(message, stray, stray_write, output, exception, wait_status, trap, launches));
JSON_FIELDS(Greeting, IF_SET(declaration, error, resident));
JSON_FIELDS(Request, IF_SET(create, call, refresh, same_buffers));

/// The usual reply, which needs no parser.
constexpr std::string_view kPlainOk = R"({"answer": "ok"})";

constexpr std::string_view kStrayWrite = "wrote to a descriptor that it does not own";

/// The declaration in a worker's first line. Throws InputError if it has none, or a bad one.
inline Greeting read_greeting(const std::string& line) {
  if (!Json::accept(line)) throw InputError("it " + std::string(kStrayWrite));
  auto greeting = decode<Greeting>(line);
  if (!greeting.declaration) throw InputError(greeting.error);
  validate(*greeting.declaration);
  return greeting;
}

/// None if the line is no reply, as the kernel has written to the socket. Throws for a failure
/// inside the worker itself.
inline std::optional<Reply> read_reply(const std::string& line) {
  Reply reply;
  if (line == kPlainOk) return reply;
  try {
    reply = decode<Reply>(line);
  } catch (const std::exception&) {
    return std::nullopt;
  }
  if (reply.answer == Answer::internal) throw std::runtime_error("in the worker: " + reply.message);
  if (reply.answer == Answer::unable) throw InputError(reply.message);
  return reply;
}

}  // namespace ropecheck
