// What the Python package calls through ctypes: the reference, and a worker's view of the arena.
// It is private to the package. A function that can fail returns its message, or null.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include "properties/harness/protocol.hpp"
#include "properties/harness/worker_signals.hpp"
#include "reference/element_text.hpp"
#include "reference/judge.hpp"

#define EXPORTED extern "C" __attribute__((visibility("default")))

using namespace ropecheck;

struct NativeSpec {
  int head_dim;
  int rotary_dim;
  double base;
  const char* pairing;
};

/// Dense [batch, tokens, heads, head_dim], with a position for each token.
struct NativeCall {
  NativeSpec spec;
  const char* dtype;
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

Spec spec_of(const NativeSpec& spec) {
  return {spec.head_dim, spec.rotary_dim, spec.base, parse_name<Pairing>(spec.pairing, "pairing")};
}

Tensor tensor_of(const NativeCall& call, const void* data) {
  Tensor tensor(parse_name<DType>(call.dtype, "dtype"),
                {call.batch, call.tokens, call.heads, call.spec.head_dim});
  std::copy_n(static_cast<const std::byte*>(data),
              tensor.shape().elements() * size_of(tensor.dtype()), tensor.data());
  return tensor;
}

std::span<const Index> positions_of(const NativeCall& call) {
  const std::span positions(call.positions, call.batch * call.tokens);
  for (const Index position : positions) {
    if (position < -kPositionLimit || position > kPositionLimit) {
      throw InputError(fmt::format("position {} is beyond ±2^31", position));
    }
  }
  return positions;
}

const char* violation_text(const JudgedElement& element, double ratio, Shape shape,
                           std::span<const Index> positions) {
  return kept(
      fmt::format("at position {}, y{} = {}", positions[element.vector / shape.heads],
                  index_text(shape, element.vector, element.channel),
                  comparison_text(element.actual, "exact", element.exact, element.bound, ratio)));
}

}  // namespace

EXPORTED const char* ropecheck_validate(const NativeSpec* spec) {
  return message_from([&] { validate(spec_of(*spec)); });
}

EXPORTED const char* ropecheck_frequencies(const NativeSpec* spec, double* frequencies) {
  return message_from([&] {
    const auto form = lower(spec_of(*spec));
    std::ranges::transform(form->planes, frequencies, &Plane::frequency);
  });
}

EXPORTED const char* ropecheck_has_f32_angles(const char* precision, bool* answer) {
  return message_from([&] { *answer = parse_precision(precision).angles == AngleType::f32; });
}

/// Writes f64 to `call->y`.
EXPORTED const char* ropecheck_rotate(const NativeCall* call) {
  return message_from([&] {
    const Tensor y =
        Oracle(spec_of(call->spec)).rotate(tensor_of(*call, call->x), positions_of(*call));
    std::copy_n(y.data(), y.shape().elements() * sizeof(double), static_cast<std::byte*>(call->y));
  });
}

EXPORTED const char* ropecheck_judge(const NativeCall* call, const char* precision,
                                     NativeVerdict* verdict) {
  return message_from([&] {
    const Spec spec = spec_of(call->spec);
    const Tensor x = tensor_of(*call, call->x);
    const Tensor y = tensor_of(*call, call->y);
    const auto positions = positions_of(*call);
    const Bounds bounds(Oracle(spec), parse_precision(precision), x.dtype());
    const Judgement judgement = judge(bounds, x, y, positions);
    *verdict = {nullptr, x.shape().vectors() * spec.rotary_dim - judgement.unverified,
                std::ranges::count_if(positions, [&](Index p) { return !bounds.resolves(p); })};
    if (!judgement.passed()) {
      verdict->violation =
          violation_text(judgement.worst, judgement.worst_ratio, x.shape(), positions);
    } else if (const auto changed = find_changed_unrotated(spec, x, y)) {
      verdict->violation =
          violation_text(*changed, std::numeric_limits<double>::infinity(), x.shape(), positions);
    }
  });
}

EXPORTED void ropecheck_prepare_worker() { prepare_worker(); }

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
  return arena->pointer({parse_name<Role>(slot, "slot"), 0});
}

EXPORTED const char* ropecheck_make_private(const Arena* arena, const char* slot, Index begin,
                                            Index end) {
  return message_from([&] {
    arena->make_private({parse_name<Role>(slot, "slot"), begin}, end - begin);
  });
}
