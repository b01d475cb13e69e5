// That real coordinates lose some of their digits.
#include <fmt/format.h>

#include <cmath>

#include "engine/diagnosis/hypothesis.hpp"

namespace ropecheck {

void add_coordinate_rules(const Interpretation& subject, Hypotheses& all) {
  if (subject.spacing.empty()) return;
  const auto add = [&](std::string_view how, const std::function<double(double)>& change) {
    all.push_back(as_if(fmt::format("coordinates are {}", how), [=](Interpretation& r) {
      std::vector<double> coordinates = r.coordinates();
      // As the kernel was handed them.
      for (double& each : coordinates)
        each = change(round_to(coordinate_type(r.seen.declaration->precision), each));
      r.move_to(coordinates);
    }));
  };
  add("cut to whole numbers", [](double x) { return std::trunc(x); });
  add("rounded down to whole numbers", [](double x) { return std::floor(x); });
  add("rounded to whole numbers", [](double x) { return std::nearbyint(x); });
  for (const DType dtype : {DType::bf16, DType::f16, DType::f32})
    add(fmt::format("rounded to {}", name(dtype)), [=](double x) { return round_to(dtype, x); });
}

}  // namespace ropecheck
