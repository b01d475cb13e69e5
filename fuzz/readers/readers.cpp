#include "fuzz/readers/readers.hpp"

#include <cmath>

#include "properties/core/case_file.hpp"
#include "reference/config/model.hpp"
#include "reference/length.hpp"
#include "reference/normal_form.hpp"

namespace ropecheck::fuzz {
namespace {

/// Wider heads only make lowering slow.
constexpr int kWidestLowered = 256;

void require(bool condition, const char* claim) {
  if (!condition) throw std::logic_error(claim);
}

void expect_usable(const Spec& spec) {
  validate(spec);
  if (spec.rotary_dim > kWidestLowered) return;
  const auto form = lower(spec, last_position(spec) + 1);
  require(std::isfinite(form->gain) && form->gain > 0, "the gain is not finite and positive");
  for (const Plane& plane : form->planes)
    require(std::isfinite(plane.frequency), "a frequency is not finite");
}

}  // namespace

bool exercise_case_reader(std::string_view text) {
  Reproducer reproducer;
  try {
    reproducer = parse_case_file(text);
  } catch (const InputError&) {
    return false;
  }
  const std::string written = format_case_file(reproducer);
  require(format_case_file(parse_case_file(written)) == written, "a case changes when it is saved");
  expect_usable(reproducer.failing.spec);
  return true;
}

bool exercise_config_reader(std::string_view text) {
  Model model;
  try {
    model = read_model(text);
  } catch (const InputError&) {
    return false;
  }
  require(!model.layers.empty(), "a model has no layers");
  for (const Layer& layer : model.layers) expect_usable(layer.spec);
  return true;
}

}  // namespace ropecheck::fuzz
