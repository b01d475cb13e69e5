#pragma once

#include <utility>
#include "harness/session.hpp"

namespace ropecheck {

/// The same kernel, under another declaration.
class Redeclared : public Target {
 public:
  Redeclared(Target& kernel, Declaration declaration)
      : kernel_(kernel), declaration_(std::move(declaration)) {}

  const Declaration& declaration() const override { return declaration_; }
  Arena& arena() override { return kernel_.arena(); }
  Reply create(const Spec& spec, Seconds patience) override {
    return kernel_.create(spec, patience);
  }
  Reply call(const Frame& frame, Seconds patience) override {
    return kernel_.call(frame, patience);
  }
  Reply destroy(Seconds patience) override { return kernel_.destroy(patience); }
  void refresh() override { kernel_.refresh(); }
  void restart() override { kernel_.restart(); }
  bool is_fresh() const override { return kernel_.is_fresh(); }

 private:
  Target& kernel_;
  Declaration declaration_;
};

/// Whether the kernel would pass under another declaration, going by a few cases of the properties
/// that hold it to its conventions and its precision.
bool passes_as(const Declaration& declaration, Target& kernel, const Conditions& conditions);

}  // namespace ropecheck
