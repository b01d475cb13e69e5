// What the Python package calls through ctypes: the reference, and a worker's view of the arena.
// Nothing else may call it. A function that can fail returns its message, or null.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include "harness/cases/schema.hpp"
#include "harness/processes/protocol.hpp"
#include "harness/processes/worker_signals.hpp"
#include "python/exported.hpp"
#include "reference/config/model.hpp"
#include "reference/element_text.hpp"
#include "reference/judge.hpp"
#include "reference/steps/inverse.hpp"

using namespace ropecheck;

/// Dense [batch, tokens, heads, head_dim], with positions as [axes, batch, tokens].
struct NativeCall {
  const char* spec;  ///< JSON, as all specs are here.
  bool keys;
  bool inverse;
  const char* dtype;
  const char* output_dtype;
  double output_scale;
  Index batch;
  Index tokens;
  Index heads;
  const Index* positions;
  const void* x;
  void* y;
};

struct NativeVerdict {
  const char* violation;
  Index verified_elements;
  Index unresolved_tokens;
  const char* why_no_turn_shows;
};

namespace {

/// Valid until this thread's next call.
const char* kept(std::string text) {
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

Tensor tensor_of(const NativeCall& call, const Spec& spec, const char* dtype, const void* data) {
  Tensor tensor(parse_name<DType>(dtype, "dtype"),
                {call.batch, call.tokens, call.heads, spec.head_dim});
  std::copy_n(static_cast<const std::byte*>(data),
              tensor.shape().elements() * size_of(tensor.dtype()), tensor.data());
  return tensor;
}

Steps steps_for(const NativeCall& call) {
  Steps steps;
  if (call.inverse) steps.push_back(std::make_shared<InverseStep>());
  if (std::string_view(call.output_dtype) != call.dtype || call.output_scale != 1) {
    steps.push_back(std::make_shared<ConversionStep>(
        Conversion{parse_name<DType>(call.output_dtype, "dtype"), call.output_scale}));
  }
  return steps;
}

std::span<const Index> positions_of(const NativeCall& call, const Spec& spec) {
  const std::span positions(call.positions, spec.axis_count() * call.batch * call.tokens);
  const Index reach = position_reach(spec);
  for (const Index position : positions) {
    if (position < -reach || position > reach) {
      throw InputError(fmt::format("position {} is beyond ±{}", position,
                                   reach == kPositionLimit ? "2^31" : std::to_string(reach)));
    }
  }
  return positions;
}

const char* violation_text(const JudgedElement& element, double ratio, const Spec& spec,
                           Pairing written, Shape shape) {
  return kept(
      fmt::format("at position {}, y{} = {}", element.position,
                  index_text(shape, element.vector, channel_under(spec, element.channel, written)),
                  comparison_text(element.actual, "exact", element.exact, element.bound, ratio)));
}

}  // namespace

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

/// Writes f64 to `call->y`.
EXPORTED const char* ropecheck_rotate(const NativeCall* call) {
  return message_from([&] {
    const auto spec = decode<Spec>(call->spec);
    const auto positions = positions_of(*call, spec);
    const Oracle oracle(spec, length_of(positions));
    const Tensor y = to_output_order(
        spec, oracle.rotate(tensor_of(*call, spec, call->dtype, call->x), positions,
                            Oracle::Gain::applied, call->keys ? Side::key : Side::query));
    std::copy_n(y.data(), y.shape().elements() * sizeof(double), static_cast<std::byte*>(call->y));
  });
}

EXPORTED const char* ropecheck_judge(const NativeCall* call, const char* precision,
                                     NativeVerdict* verdict) {
  return message_from([&] {
    const auto spec = decode<Spec>(call->spec);
    const auto positions = positions_of(*call, spec);
    const Bounds bounds(Oracle(spec, length_of(positions)), parse_precision(precision),
                        parse_name<DType>(call->dtype, "dtype"), {}, steps_for(*call));
    const Effect& effect = bounds.effect();
    const Tensor x = with_pairing(spec, tensor_of(*call, spec, call->dtype, call->x), effect.reads,
                                  spec.pairing);
    const Tensor y = with_pairing(spec, tensor_of(*call, spec, call->output_dtype, call->y),
                                  effect.writes, spec.pairing);
    const Judgement judgement = judge(bounds, x, y, {positions, call->keys ? call->heads : 0});
    *verdict = {nullptr, x.shape().vectors() * spec.rotary_dim - judgement.unverified, 0};
    for (Index i = 0; i < std::ssize(positions); ++i) {
      const auto axis = static_cast<int>(i / x.shape().all_tokens());
      verdict->unresolved_tokens += bounds.resolves(positions[i], axis) ? 0 : 1;
    }
    verdict->why_no_turn_shows = why_no_turn_shows(bounds.form(), x, positions).data();
    if (!judgement.passed()) {
      verdict->violation =
          violation_text(judgement.worst, judgement.worst_ratio, spec, effect.writes, x.shape());
    } else if (auto changed = find_changed_unrotated(spec, x, y);
               changed && bounds.keeps(Invariant::unrotated_bits)) {
      changed->position = positions[changed->vector / call->heads];
      verdict->violation = violation_text(*changed, std::numeric_limits<double>::infinity(), spec,
                                          effect.writes, x.shape());
    }
  });
}

/// The table of operands, by the parameter that a kernel asks for each with.
EXPORTED const char* ropecheck_parameters() {
  Json parameters;
  const auto add = [&](const PythonParameter& parameter, std::string_view operand) -> Json& {
    Json& row = parameters[std::string(parameter.name)];
    row = {{"operand", operand},
           {"angles", to_json_value(parameter.angles)},
           {"fused", parameter.of_fused_kernels}};
    for (const Operation operation : all_values<Operation>()) {
      if (parameter.operations.contains(operation)) row["operations"].push_back(name(operation));
    }
    return row;
  };
  for (const Operand operand : all_values<Operand>()) {
    for (const PythonParameter& parameter : row_of(operand).parameters)
      add(parameter, name(operand));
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
