// Hidden: `assert_close` starts it on a call that is wrong. The package's own library cannot hold
// the engine, since RapidCheck does not link into a shared object.
#include <fmt/core.h>

#include <iostream>

#include "cli/commands.hpp"
#include "engine/file_route/dump.hpp"
#include "engine/file_route/pieces.hpp"
#include "engine/file_route/verify.hpp"
#include "harness/cases/admission.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/schema.hpp"

namespace ropecheck {
namespace {

Tensor read_tensor(DType dtype, Shape shape) {
  Tensor tensor(dtype, shape);
  if (!std::cin.read(reinterpret_cast<char*>(tensor.data()), shape.elements() * size_of(dtype)))
    throw InputError("a tensor is cut short");
  return tensor;
}

/// Standard input has a case on one line, its norm or null on the next, and then the bytes of x and
/// of y.
int cause_command(const std::string& precision) {
  std::string line;
  std::getline(std::cin, line);
  Recording recording{.c = decode<Case>(line)};
  if (const Objection found = malformation(recording.c)) throw InputError(*found);
  std::getline(std::cin, line);
  const auto norm = decode<std::optional<GivenNorm>>(line);
  Call& call = recording.c.calls.front();
  const Shape shape = call.shape(recording.c.spec);
  recording.x = read_tensor(call.dtype, shape);
  recording.y = read_tensor(call.conversion ? call.conversion->dtype : call.dtype, shape);
  if (!needs_pieces(shape)) give_values(call, recording.x);
  Declaration declaration = recorded_declaration(parse_precision(precision), GainPlace::applied);
  if (norm) add_norm(*norm, recording, declaration);
  const Result result = verify(declaration, 1, [&](Index) { return std::move(recording); });
  const auto failed = std::ranges::find(result.properties, Status::failed, &PropertyResult::status);
  if (failed == result.properties.end()) return kExitPassed;
  const Diagnosis& found = failed->findings.front().diagnosis;
  fmt::print("{}\n", found.cause.empty() ? "measured: " + found.measured : "cause: " + found.cause);
  return kExitFindings;
}

}  // namespace

void add_cause(CLI::App& app, int& status) {
  auto [command, precision] = add_command(app, status, cause_command, "cause", "");
  command.group("")->add_option("PRECISION", precision)->required();
}

}  // namespace ropecheck
