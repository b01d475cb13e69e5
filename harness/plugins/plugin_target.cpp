#include "harness/plugins/plugin_target.hpp"

#include <algorithm>

#include "harness/memory/sanitizer.hpp"
#include "harness/plugins/plugin_loader.hpp"

namespace ropecheck {
namespace {

constexpr std::int32_t kDlpackCpu = 1;
constexpr std::int32_t kDlpackCuda = 2;
/// In the order of ElementType.
constexpr std::array<std::uint8_t, names(ElementType{}).size()> kDlpackCodes{2,  2,  2, 4,
                                                                             10, 12, 0, 0};

/// A C tensor, with the arrays that it points to.
struct CTensor {
  std::array<Index, 5> shape;
  std::array<Index, 5> strides;
  ropecheck_tensor tensor;

  const ropecheck_tensor* describe(const Arena& arena, const DeviceMemory* device,
                                   const Buffer& buffer) {
    std::ranges::copy(buffer.shape, shape.begin());
    std::ranges::copy(buffer.strides, strides.begin());
    const std::uint8_t code = kDlpackCodes.at(static_cast<std::size_t>(buffer.element));
    tensor = {
        .data = device != nullptr ? device->pointer(buffer.start) : arena.pointer(buffer.start),
        .device = {device != nullptr ? kDlpackCuda : kDlpackCpu, 0},
        .ndim = static_cast<std::int32_t>(buffer.shape.size()),
        .dtype = {code, static_cast<std::uint8_t>(8 * size_of(buffer.element)), 1},
        .shape = shape.data(),
        .strides = strides.data()};
    return &tensor;
  }
};

/// Runs a callback. One written in C++ may throw, which counts as an error.
template <class Callback>
Reply answer_of(Callback callback) {
  ropecheck_message message{};
  int status = ROPECHECK_ERROR;
  try {
    status = callback(&message);
  } catch (const std::exception& error) {
    ropecheck_say(&message, status, error.what());
  } catch (...) {
    ropecheck_say(&message, status, "an exception of unknown type");
  }
  if (status == ROPECHECK_OK) return {};
  std::string text(message.text, strnlen(message.text, sizeof message.text));
  if (status == ROPECHECK_UNSUPPORTED) return {Answer::declined, text};
  return {Answer::error, text.empty() ? "status " + std::to_string(status) : text};
}

}  // namespace

PluginTarget::PluginTarget(const ropecheck_plugin* plugin, std::unique_ptr<Arena> arena)
    : plugin_(at_current_size(plugin)),
      declaration_(declaration_of(plugin_)),
      arena_(std::move(arena)) {
  if (declaration_.device == Device::cuda) device_.emplace(declaration_.alignment);
  if (plugin_.prepare == nullptr) return;
  const Reply reply = answer_of(plugin_.prepare);
  if (reply.answer != Answer::ok) throw InputError("it cannot run here: " + reply.message);
}

Reply PluginTarget::after_the_device(Reply reply) const {
  const std::optional<std::string> error = device_ ? device_->finish() : std::nullopt;
  return error ? Reply{Answer::crashed, "left the device in error: " + *error} : std::move(reply);
}

Reply PluginTarget::create(const Spec& spec, Seconds /*patience*/) {
  if (built_for_ == spec) return {};
  if (Reply reply = destroy_instance(); reply.answer != Answer::ok) return reply;
  const ropecheck_spec* told = spec_.emplace(spec).get();
  void* state = nullptr;
  Reply reply = answer_of([&](ropecheck_message* message) {
    return plugin_.create == nullptr ? ROPECHECK_OK : plugin_.create(told, &state, message);
  });
  if (reply.answer == Answer::ok) instance_ = state;
  if (reply.answer == Answer::ok && declaration_.built_once) built_for_ = spec;
  return after_the_device(reply);
}

Reply PluginTarget::call(const Frame& frame, Seconds /*patience*/) {
  arena_->map(frame.slot_bytes);
  for (const auto& [slot, region] : frame.regions)
    arena_->prefault({slot, region[0]}, region[1] - region[0]);
  if (device_ && !device_->upload(*arena_, frame)) return {Answer::no_room};
  ropecheck_call call{.struct_size = sizeof call,
                      .spec = spec_.value().get(),
                      .stream = device_ ? device_->stream() : nullptr};
  for (const Scalar scalar : all_values<Scalar>()) {
    const auto found = frame.scalars.find(scalar);
    const double value = found != frame.scalars.end() ? found->second : row_of(scalar).unset;
    std::visit([&]<class T>(T ropecheck_call::*field) { call.*field = static_cast<T>(value); },
               row_of(scalar).field);
  }
  std::array<CTensor, names(Operand{}).size()> tensors{};
  for (const auto& [operand, buffer] : frame.tensors) {
    const auto index = static_cast<std::size_t>(operand);
    call.*row_of(operand).field = tensors.at(index).describe(
        *arena_, device_ && !holds_sizes(operand) ? &*device_ : nullptr, buffer);
  }
  const std::array callbacks{plugin_.rotate, plugin_.append, plugin_.truncate, plugin_.shift,
                             plugin_.evict};
  void* state = instance_.value();
  Reply reply = after_the_device(answer_of([&](ropecheck_message* message) {
    const PoisonedMargins poisoned(*arena_, frame, declaration_.alignment);
    call.message = message;
    return callbacks.at(static_cast<std::size_t>(frame.operation))(state, &call);
  }));
  if (device_ && reply.answer != Answer::crashed) device_->download(*arena_, frame);
  return reply;
}

Reply PluginTarget::destroy(Seconds /*patience*/) {
  return built_for_ ? Reply{} : destroy_instance();
}

Reply PluginTarget::destroy_instance() {
  built_for_.reset();
  const std::optional<void*> instance = std::exchange(instance_, std::nullopt);
  return after_the_device(answer_of([&](ropecheck_message* /*message*/) {
    if (instance && plugin_.destroy != nullptr) plugin_.destroy(*instance);
    return ROPECHECK_OK;
  }));
}

}  // namespace ropecheck
