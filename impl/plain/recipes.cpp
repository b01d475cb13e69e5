// A correct kernel for each way of making frequencies.
#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

struct HoistedPow : Kernel {
  double rung(double base, int index, int count) override {
    const float step = -1.0F / static_cast<float>(count);
    return std::pow(static_cast<float>(base), static_cast<float>(index) * step);
  }
};

struct Exp : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.precision = "f32,recipe=exp"; }
  double rung(double base, int index, int count) override {
    const float step = std::log(static_cast<float>(base)) / static_cast<float>(count);
    return std::exp(static_cast<float>(-index) * step);
  }
};

struct Product : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.precision = "f32,recipe=product"; }
  double angle(Index position, int plane) override {
    if (plane == 0) {
      ratio = std::pow(static_cast<float>(base()), -1.0F / static_cast<float>(planes()));
      running = static_cast<float>(position);
    } else {
      running *= ratio;
    }
    return running;
  }
  float ratio = 1;
  float running = 0;
};

struct Given : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.precision = "f32";
    plugin.angles = ROPECHECK_FROM_FREQUENCIES;
  }
};

struct LoosePow : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.precision = "f32"; }
  double rung(double base, int index, int count) override {
    const float exponent = static_cast<float>(index) * (1.0F / static_cast<float>(count));
    const double power = std::pow(static_cast<float>(base), exponent);
    // Decoding errs the other way: paths of a correct kernel need not agree.
    const double ulps = index == 0 ? 0 : (tokens(0) == 1 ? 3 : -3);
    return rounded(ROPECHECK_F32, 1 / (power + ulps * spacing(ROPECHECK_F32, power)));
  }
};

const bool kRecipes =
    add_plain<ForEveryModel<Kernel>>("pow", "f32 frequencies from pow") &&
    add_plain<ForEveryModel<HoistedPow>>("hoisted-pow",
                                         "pow, with the division hoisted from its exponent") &&
    add_plain<ForEveryModel<Exp>>("exp", "f32 frequencies from exp of a product") &&
    add_plain<Product>("product", "f32 angles from a running product") &&
    add_plain<ForEveryModel<Given>>("given", "frequencies given by the caller, used in f32") &&
    add_plain<ForEveryModel<LoosePow>>("loose-pow", "a 4-ULP pow; prefill and decode differ");

}  // namespace
}  // namespace ropecheck::plain
