#pragma once

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "engine/files/array.hpp"
#include "harness/target.hpp"
#include "reference/tensor.hpp"

namespace ropecheck {

/// A dense copy of what lies in the arena.
Array staged_array(const Arena& arena, const Buffer& buffer);

/// All that a call with several tensors was given, but for its angles, and all that it wrote.
struct RecordedOperands {
  std::map<Operand, Array> inputs;
  Scalars scalars;
  std::map<Operand, Array> results;
};

/// A call that a kernel answered somewhere else.
struct Recording {
  std::string file;  ///< Of the output.
  Case c;            ///< One dense call.
  Tensor x;
  Tensor y;  ///< As the kernel wrote it.
  /// With these there is no `y`, and the call is judged whole.
  std::optional<RecordedOperands> operands;
};

/// A target that gives the recorded answer to each recorded call, and declines all others.
class Playback final : public Target {
 public:
  explicit Playback(Declaration declaration) : declaration_(std::move(declaration)) {}

  const Declaration& declaration() const override { return declaration_; }
  Arena& arena() override { return arena_; }
  Reply create(const Spec& spec, Seconds patience) override;
  Reply call(const Frame& frame, Seconds patience) override;
  Reply destroy(Seconds /*patience*/) override { return {}; }

  /// Declares the case's head size and features.
  void admit(const Case& c);

  std::deque<Recording> recordings;

 private:
  bool is_the_call(const Recording& recording, const Frame& frame) const;

  Declaration declaration_;
  Arena arena_;
  Spec spec_;
};

}  // namespace ropecheck
