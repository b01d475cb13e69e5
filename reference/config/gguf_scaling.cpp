#include "reference/config/gguf_scaling.hpp"

#include <algorithm>
#include <cmath>

#include "reference/normal_form.hpp"

namespace ropecheck::config {
namespace {

constexpr std::string_view kDivisors = "rope_freqs.weight";
/// The converter divides a plane that stands still by 1e30.
constexpr double kStillDivisor = 1e20;

std::vector<double> divided_frequencies(double base, const std::vector<double>& divisors) {
  std::vector<double> frequencies;
  for (const double divisor : divisors) {
    const auto place =
        static_cast<double>(frequencies.size()) / static_cast<double>(divisors.size());
    frequencies.push_back(divisor >= kStillDivisor ? 0 : std::pow(base, -place) / divisor);
  }
  return frequencies;
}

/// The converter works in f32, and the ramp magnifies its roundings by up to the factor.
bool is_llama3(double base, const std::vector<double>& divisors, double high_freq_factor) {
  const double factor = divisors.back();
  if (factor <= 1 || factor > kMostFactor) return false;
  const int width = 2 * static_cast<int>(divisors.size());
  const Spec spec{.head_dim = width,
                  .rotary_dim = width,
                  .base = base,
                  .schedule = {.kind = ScheduleKind::llama3,
                               .factor = factor,
                               .original_max_position_embeddings = 8192,
                               .high_freq_factor = high_freq_factor}};
  validate(spec);
  const auto is_close = [=](double listed, const Plane& plane) {
    return std::fabs(listed / plane.frequency - 1) <= 0x1p-21 * factor;
  };
  return std::ranges::equal(divided_frequencies(base, divisors), lower(spec)->planes, is_close);
}

/// The tensor keeps no trace of its schedule, so the two that the converter writes are recognised.
std::optional<Json> recognised(double base, const std::vector<double>& divisors) {
  const auto moving = std::ranges::count(divisors, 1);
  if (moving == std::ssize(divisors)) return Json();
  const auto is_still = [](double divisor) { return divisor >= kStillDivisor; };
  if (std::all_of(divisors.begin() + moving, divisors.end(), is_still)) {
    // Half a plane more, since the product with the number of planes is rounded down.
    const double share = (static_cast<double>(moving) + 0.5) / static_cast<double>(divisors.size());
    return Json{{"rope_type", "proportional"}, {"partial_rotary_factor", share}};
  }
  for (const double high_freq_factor : {4, 1}) {
    if (is_llama3(base, divisors, high_freq_factor))
      return llama3_parameters(divisors.back(), high_freq_factor);
  }
  return std::nullopt;
}

std::optional<std::int64_t> original_length(const GgufKeys& keys) {
  const auto stated = keys.size("rope.scaling.original_context_length");
  return stated.value_or(0) != 0 ? stated : keys.size("context_length");
}

Json gguf_yarn(const GgufKeys& keys, double factor, double gain, Remarks& remarks) {
  Json scaling{{"rope_type", "yarn"}, {"factor", factor}};
  put(scaling, kOriginalLength, original_length(keys));
  put(scaling, "beta_fast", keys.number("rope.scaling.yarn_beta_fast"));
  put(scaling, "beta_slow", keys.number("rope.scaling.yarn_beta_slow"));
  put(scaling, "extrapolation_factor", keys.number("rope.scaling.yarn_ext_factor"));
  const auto follow = [&](std::string_view name) {
    remarks.note("{} is followed; llama.cpp ignores it", keys.file.quote(keys.key(name)));
  };
  if (keys.file.flag(keys.key("rope.scaling.yarn_truncate")) == false) {
    scaling["truncate"] = false;
    follow("rope.scaling.yarn_truncate");
  }
  const auto for_mscale = [=](double mscale) {
    return 1 + 0.1 * mscale * std::log(std::max(factor, 1.0));
  };
  const double all_dim = keys.number("rope.scaling.yarn_log_multiplier").value_or(0);
  const double usual =
      all_dim != 0 && keys.row.has("gain_in_softmax") ? 1 : for_mscale(1) / for_mscale(all_dim);
  const auto stated = keys.number("rope.scaling.yarn_attn_factor");
  if (stated && std::fabs(*stated / usual - 1) > 0x1p-22) follow("rope.scaling.yarn_attn_factor");
  if (stated || all_dim != 0 || gain != 1)
    scaling["attention_factor"] = stated.value_or(usual) * gain;
  return scaling;
}

Json gguf_longrope(const GgufKeys& keys, double gain, Remarks& remarks) {
  Json scaling{{"rope_type", "longrope"},
               {"short_factor", keys.file.numbers("rope_factors_short.weight")},
               {"long_factor", keys.file.numbers("rope_factors_long.weight")},
               {"attention_factor", gain}};
  put(scaling, kOriginalLength, original_length(keys));
  remarks.note(
      "llama.cpp picks one list of factors for all calls, by the context that it is given");
  return scaling;
}

}  // namespace

Json gguf_scaling(const GgufKeys& keys, double base, std::int64_t planes, Remarks& remarks) {
  const std::string type_key = keys.key("rope.scaling.type");
  const std::string type = keys.file.text(type_key).value_or("linear");
  constexpr auto kTypes = name_list("none", "linear", "yarn", "longrope");
  if (std::ranges::count(kTypes, type) == 0)
    throw_unknown(excerpt(type_key), excerpt(type), kTypes);
  const double older_factor = keys.number("rope.scale_linear").value_or(0);
  double factor = keys.number("rope.scaling.factor").value_or(older_factor);
  if (factor == 0 || type == "none") factor = 1;
  const double gain = keys.number("rope.scaling.attn_factor").value_or(1);
  for (const char* name : {"rope.scaling.finetuned", "rope.scaling.original_context_length"})
    keys.file.skip(keys.key(name));

  // What cannot be combined is left unread, and so refused.
  if (type == "yarn") return gguf_yarn(keys, factor, gain, remarks);
  if (keys.file.has("rope_factors_long.weight") && factor == 1)
    return gguf_longrope(keys, gain, remarks);
  std::vector<double> divisors = keys.file.numbers(kDivisors);
  if (divisors.empty() && gain == 1)
    return factor == 1 ? Json() : Json{{"rope_type", "linear"}, {"factor", factor}};
  if (divisors.empty()) divisors.assign(planes, 1);
  if (std::ssize(divisors) != planes || planes == 0) {
    throw InputError(fmt::format("{} has {} elements, and there are {} planes", kDivisors,
                                 divisors.size(), planes));
  }
  if (const auto known = factor == 1 && gain == 1 ? recognised(base, divisors) : std::nullopt) {
    if (!known->is_null())
      remarks.assume("schedule", known->at("rope_type").get<std::string>(),
                     "it gives the values of rope_freqs");
    return *known;
  }
  for (double& divisor : divisors) divisor *= factor;
  return {{"rope_type", "explicit"},
          {"frequencies", divided_frequencies(base, divisors)},
          {"attention_factor", gain}};
}

}  // namespace ropecheck::config
