// What the Python package calls through ctypes: specs, and a worker's view of the arena.
// Nothing else may call it.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include "harness/cases/schema.hpp"
#include "harness/processes/protocol.hpp"
#include "harness/processes/worker_signals.hpp"
#include "python/exported.hpp"
#include "python/message.hpp"
#include "reference/config/model.hpp"
#include "reference/normal_form.hpp"

using namespace ropecheck;

/// Gives the spec back with all of its schedule's parameters.
EXPORTED const char* ropecheck_complete(const char* json, const char** result) {
  return message_from([&] {
    const auto spec = decode<Spec>(json);
    validate(spec);
    *result = kept(encode(spec));
  });
}

/// Gives the spec of each type of layer, and what was assumed and noted.
EXPORTED const char* ropecheck_load_model(const char* source, const char* overrides,
                                          const char** result) {
  return message_from([&] {
    const Model model = load_model(source, decode<Overrides>(overrides));
    Json json{{"assumed", model.assumed}, {"notes", model.notes}};
    for (const Layer& layer : model.layers) json["layers"][layer.type] = to_json_value(layer.spec);
    *result = kept(dump(json));
  });
}

EXPORTED const char* ropecheck_spectrum(const char* spec, Index length, double* frequencies,
                                        double* gain) {
  return message_from([&] {
    const auto form = lower(decode<Spec>(spec), length);
    std::ranges::transform(form->planes, frequencies,
                           [](const Plane& plane) { return std::fabs(plane.frequency); });
    *gain = static_cast<double>(form->gain);
  });
}

EXPORTED const char* ropecheck_has_f32_angles(const char* precision, bool* answer) {
  return message_from([&] { *answer = parse_precision(precision).angles == AngleType::f32; });
}

/// The table of operands, by the parameter that a kernel asks for each with.
EXPORTED const char* ropecheck_parameters() {
  Json parameters;
  const auto add = [&](const PythonParameter& parameter, std::string_view operand) -> Json& {
    Json& row = parameters[std::string(parameter.name)];
    row = {{"operand", operand},
           {"angles", to_json_value(parameter.angles)},
           {"family", name(parameter.family)}};
    for (const Operation operation : all_values<Operation>()) {
      if (parameter.operations.contains(operation)) row["operations"].push_back(name(operation));
    }
    return row;
  };
  for (const Operand operand : all_values<Operand>()) {
    for (const PythonParameter& parameter : row_of(operand).parameters)
      add(parameter, name(operand))["sizes"] = holds_sizes(operand);
  }
  for (const Scalar scalar : all_values<Scalar>()) {
    const ScalarRow& row = row_of(scalar);
    // Its type in JSON is the one that the kernel gets.
    const Json unset = std::visit(
        [&]<class T>(T ropecheck_call::*) {
          return row.is_flag() ? Json(row.unset != 0) : Json(static_cast<T>(row.unset));
        },
        row.field);
    for (const PythonParameter& parameter : row.parameters)
      add(parameter, name(scalar))["unset"] = unset;
  }
  return kept(dump(parameters));
}

EXPORTED void ropecheck_prepare_worker() { prepare_worker(); }

EXPORTED void ropecheck_remove_openmp_file(int pid) { remove_openmp_file(pid); }

EXPORTED const char* ropecheck_open_arena(int fd, Index slot_bytes, bool watched, Arena** result) {
  return message_from([&] {
    auto arena = std::make_unique<Arena>(
        Descriptor(checked(fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot copy a descriptor")));
    arena->map(slot_bytes);
    if (watched) watch_guards(*arena);
    *result = arena.release();
  });
}

/// Not every build of Python has os.memfd_create.
EXPORTED const char* ropecheck_new_memory(int* fd) {
  return message_from([&] {
    *fd = checked(memfd_create("ropecheck", MFD_CLOEXEC), "cannot create shared memory");
  });
}

EXPORTED void ropecheck_close_arena(Arena* arena) { delete arena; }

EXPORTED void* ropecheck_slot(const Arena* arena, const char* slot) {
  return arena->pointer({parse_name<Operand>(slot, "slot"), 0});
}

EXPORTED const char* ropecheck_make_private(const Arena* arena, const char* slot, Index begin,
                                            Index end) {
  return message_from([&] {
    arena->make_private({parse_name<Operand>(slot, "slot"), begin}, end - begin);
  });
}
