// One input and output that a user dumped from a run of their own.
#pragma once

#include <functional>

#include "engine/file_route/playback.hpp"
#include "reference/steps/given_norm.hpp"

namespace ropecheck {

/// Files are named as load_array takes them.
struct Dump {
  std::string input;
  std::string output;
  std::string positions;
  Layout layout = Layout::bshd;
  /// The kernel's, where the files hold its values in a wider type.
  std::optional<DType> dtype;
  Coordinates coordinates = Coordinates::whole;
};

/// `spec_for` is given the head size of the tensors. Throws InputError, naming the file.
Recording load_dump(const Dump& dump, const std::function<Spec(int head_dim)>& spec_for);

/// A weight or a bias. Throws InputError, naming the file.
std::vector<double> load_parameter(const std::string& file);

/// States the norm in the recording's call, and in its kernel's declaration. Throws InputError.
void add_norm(const GivenNorm& given, Recording& recording, Declaration& declaration);

/// Ways in which a correct dump may have been misread.
std::vector<std::string> doubts_about(const Dump& dump, const Recording& recording);

}  // namespace ropecheck
