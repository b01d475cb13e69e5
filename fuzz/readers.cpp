#include "fuzz/readers.hpp"

#include <cmath>
#include <sstream>

#include "engine/files/array.hpp"
#include "engine/files/manifest.hpp"
#include "engine/files/project.hpp"
#include "harness/cases/case_file.hpp"
#include "harness/ptx/launch.hpp"
#include "reference/config/gguf_model.hpp"
#include "reference/config/model.hpp"
#include "reference/io/gguf.hpp"
#include "reference/length.hpp"
#include "reference/normal_form.hpp"

namespace ropecheck::fuzz {
namespace {

/// Wider heads only make lowering slow.
constexpr int kWidestLowered = 256;

void insist(bool condition, const char* claim) {
  if (!condition) throw std::logic_error(claim);
}

void expect_usable(const Spec& spec) {
  validate(spec);
  if (spec.rotary_dim > kWidestLowered) return;
  const auto form = lower(spec, last_position(spec) + 1);
  insist(std::isfinite(form->gain) && form->gain > 0, "the gain is not finite and positive");
  for (const Plane& plane : form->planes)
    insist(std::isfinite(plane.frequency), "a frequency is not finite");
}

template <class Parser>
auto accepted(Parser parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool exercise_case(std::string_view text) {
  const auto reproducer = accepted([&] { return parse_case_file(text); });
  if (!reproducer) return false;
  const std::string written = format_case_file(*reproducer);
  insist(format_case_file(parse_case_file(written)) == written, "a case changes when it is saved");
  expect_usable(reproducer->failing.spec);
  return true;
}

bool exercise_model(const std::optional<Model>& model) {
  if (!model) return false;
  insist(!model->layers.empty(), "a model has no layers");
  for (const Layer& layer : model->layers) expect_usable(layer.spec);
  return true;
}

bool exercise_config(std::string_view text) {
  return exercise_model(accepted([&] { return read_model(text); }));
}

bool exercise_gguf(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  return exercise_model(accepted([&] { return config::read_gguf_model(parse_gguf(stream), {}); }));
}

bool exercise_array(const std::optional<Array>& array) {
  if (!array) return false;
  insist(parse_safetensors(format_safetensors({{"y", *array}}), "y") == *array,
         "an array changes when it is saved");
  return true;
}

bool exercise_npy(std::string_view bytes) {
  return exercise_array(accepted([&] { return parse_npy(bytes); }));
}

bool exercise_npz(std::string_view bytes) {
  return exercise_array(accepted([&] { return parse_npz(bytes, std::nullopt); }));
}

bool exercise_safetensors(std::string_view bytes) {
  return exercise_array(accepted([&] { return parse_safetensors(bytes, std::nullopt); }));
}

bool exercise_manifest(std::string_view text) {
  const auto manifest = accepted([&] { return parse_manifest(text); });
  if (!manifest) return false;
  const std::string written = format_manifest(*manifest);
  insist(format_manifest(parse_manifest(written)) == written,
         "a manifest changes when it is saved");
  for (const Vector& vector : manifest->vectors) expect_usable(vector.c.spec);
  return true;
}

bool exercise_project(std::string_view text) {
  const auto project = accepted([&] { return parse_project(text); });
  if (!project) return false;
  for (const Waiver& waiver : project->waivers) {
    insist(waiver.line > 0 && !waiver.reason.empty(), "a waiver has no line or reason");
    insist(!waiver.clauses.empty() || !waiver.kinds.empty(), "a waiver has no condition");
  }
  return true;
}

/// It also runs the kernel, with every argument pointing to one small tensor.
bool exercise_ptx(std::string_view text) {
  try {
    ptx::Program program(text);
    alignas(16) std::array<std::byte, 1024> tensor{};
    const auto address = std::bit_cast<std::uintptr_t>(tensor.data());
    ptx::run(program, {.grid = {2, 1, 1},
                       .warps = 2,
                       .shared_bytes = 1024,
                       .arguments = std::vector<ptx::Word>(program.parameters.size(), address),
                       .regions = {{"x", tensor.data(), tensor.size()}},
                       .patience = 1000});
  } catch (const ptx::Unsupported&) {
    return false;
  } catch (const ptx::Trapped& trapped) {
    insist(*trapped.what() != '\0', "a trap has no text");
  }
  return true;
}

}  // namespace

std::span<const Reader> readers() {
  static constexpr std::array<Reader, 9> kReaders{{{"case", exercise_case},
                                                   {"config", exercise_config},
                                                   {"gguf", exercise_gguf},
                                                   {"manifest", exercise_manifest},
                                                   {"npy", exercise_npy},
                                                   {"npz", exercise_npz},
                                                   {"project", exercise_project},
                                                   {"ptx", exercise_ptx},
                                                   {"safetensors", exercise_safetensors}}};
  return kReaders;
}

}  // namespace ropecheck::fuzz
