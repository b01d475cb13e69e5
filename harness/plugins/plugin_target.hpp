#pragma once

#include <memory>
#include <optional>

#include "harness/memory/device_memory.hpp"
#include "harness/plugins/c_spec.hpp"
#include "harness/target.hpp"
#include "impl/ropecheck.h"

namespace ropecheck {

/// A C plug-in called in this process, with no shelter from its crashes.
class PluginTarget final : public Target {
 public:
  /// Throws InputError if the plug-in's declaration cannot be used.
  explicit PluginTarget(const ropecheck_plugin* plugin,
                        std::unique_ptr<Arena> arena = std::make_unique<Arena>());

  const Declaration& declaration() const override { return declaration_; }
  Arena& arena() override { return *arena_; }
  Reply create(const Spec& spec, Seconds patience) override;
  Reply call(const Frame& frame, Seconds patience) override;
  Reply destroy(Seconds patience) override;

 private:
  Reply destroy_instance();
  /// The reply, or a crash if the callback has left the device in error.
  Reply after_the_device(Reply reply) const;

  ropecheck_plugin plugin_;
  Declaration declaration_;
  std::unique_ptr<Arena> arena_;
  std::optional<CSpec> spec_;
  std::optional<void*> instance_;
  std::optional<Spec> built_for_;  ///< Of an instance that outlives its case.
  std::optional<DeviceMemory> device_;
};

}  // namespace ropecheck
