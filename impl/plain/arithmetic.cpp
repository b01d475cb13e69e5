// A correct kernel for each named precision, and for other ways of doing the arithmetic.
#include <numbers>

#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

struct Double : Kernel {
  static void declare(ropecheck_plugin& plugin) { plugin.precision = "f64,recipe=pow"; }
  Type angle_type() const override { return ROPECHECK_F64; }
  Type arithmetic_type() const override { return ROPECHECK_F64; }
};

struct Reduced : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.precision = "strict";
    plugin.dtypes &= ~Type{ROPECHECK_F64};  // That would take more than long double.
  }
  double angle(Index position, int plane) override {
    if (frequencies.empty()) {
      for (int i = 0; i < planes(); ++i) {
        frequencies.push_back(std::pow(base(), -static_cast<long double>(i) / planes()));
      }
    }
    constexpr long double kExactTurn = 2 * std::numbers::pi_v<long double>;
    return static_cast<float>(std::remainder(frequencies[plane] * position, kExactTurn));
  }
  std::vector<long double> frequencies;
};

/// A model of GPU intrinsics, each about as wrong as it is allowed to be.
struct FastMath : FrameworkKernel {
  static void declare(ropecheck_plugin& plugin) { plugin.precision = "fast-math,recipe=pow"; }
  static double approximate(double value) {
    return value == 1 ? 1 : truncated(ROPECHECK_F32, value) - spacing(ROPECHECK_F32, value / 2);
  }
  double rung(double base, int index, int count) override {
    const double exponent = rounded(ROPECHECK_F32, static_cast<double>(index) / count);
    const double log = approximate(std::log2(rounded(ROPECHECK_F32, base)));
    const double power = approximate(std::exp2(rounded(ROPECHECK_F32, exponent * log)));
    return rounded(ROPECHECK_F32, 1 / power);
  }
  Turn trig(double angle) override {
    const double turns = truncated(ROPECHECK_F32, angle * rounded(ROPECHECK_F32, 1 / kFullTurn));
    const double reduced = (turns - std::rint(turns)) * kFullTurn;
    const auto fixed_point = [](double value) { return std::trunc(value * 0x1p21) * 0x1p-21; };
    return {fixed_point(std::cos(reduced)), fixed_point(std::sin(reduced))};
  }
  double fl(double value) const override { return flushed(arithmetic_type(), Kernel::fl(value)); }
};

/// Brings the angle within [-pi, pi) in f32.
struct Wrapped : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.precision = "f32,recipe=pow,wrapped=true";
  }

  Turn trig(double angle) override {
    constexpr float kPi = std::numbers::pi_v<float>;
    const float remainder = std::fmod(static_cast<float>(angle) + kPi, 2 * kPi);
    return Kernel::trig((remainder < 0 ? remainder + 2 * kPi : remainder) - kPi);
  }
};

struct Shifted : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.precision = "f32,recipe=pow,shifted=true";
  }

  Turn trig(double angle) override {
    const float later = static_cast<float>(angle) + std::numbers::pi_v<float> / 2;
    return {Kernel::trig(later).sin, Kernel::trig(angle).sin};
  }
};

struct Fused : FrameworkKernel {
  Pair<double> rotate_pair(Pair<double> x, Turn turn) override {
    return {fl(std::fma(x.first, turn.cos, -fl(x.second * turn.sin))),
            fl(std::fma(x.second, turn.cos, fl(x.first * turn.sin)))};
  }
};

/// Rotates, and then multiplies the result by the gain, rounded to the data's type.
struct GainLast : FrameworkKernel {
  static void declare(ropecheck_plugin& plugin) {
    FrameworkKernel::declare(plugin);
    plugin.schedules = "default,yarn,longrope,explicit";
  }
  double gain(int /*plane*/, Index /*position*/, Side /*side*/) override { return 1; }
  Pair<double> rotate_pair(Pair<double> x, Turn turn) override {
    const Pair<double> y = Kernel::rotate_pair(x, turn);
    const double factor = fl(Kernel::gain(0, 0, Side::query));
    return {fl(y.first * factor), fl(y.second * factor)};
  }
};

/// Rounds to the data's type, divides by the inverse scale in it, and lets the cast overflow.
struct CastsLast : FrameworkKernel {
  static void declare(ropecheck_plugin& plugin) {
    FrameworkKernel::declare(plugin);
    plugin.tensors = ROPECHECK_QK;
    plugin.output_dtypes = ROPECHECK_DATA | ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16 |
                           ROPECHECK_E4M3 | ROPECHECK_E5M2;
  }
  double quantised(Type /*type*/, double value, int /*channel*/) override {
    return fl(fl(value) / fl(1 / call().output_scale));
  }
};

/// Multiplies by the whole block-diagonal matrix, whose zeros spread a NaN through the head.
struct Matrix : Kernel {
  static void declare(ropecheck_plugin& plugin) {
    plugin.partial = 0;
    plugin.tensors = ROPECHECK_Q;
    plugin.layout = ROPECHECK_BSD;
    plugin.strides = ROPECHECK_STRIDES_DENSE;
    plugin.in_place = ROPECHECK_IN_PLACE_NEVER;
  }
  void rotate_head(Head& head, const std::vector<Turn>& turns) override {
    double zeros = 0;
    for (const double value : head) zeros += 0 * fl(value);
    Kernel::rotate_head(head, turns);
    for (double& value : head) value += zeros;
  }
};

const bool kArithmetic =
    add_plain<ForEveryModel<Double>>("f64", "everything in f64") &&
    add_plain<Reduced>("strict", "the angle reduced in long double, the rest in f32") &&
    add_plain<ForEveryModel<FrameworkKernel>>("framework",
                                              "table and arithmetic in the data's type") &&
    add_plain<ForEveryModel<FastMath>>("fast-math",
                                       "a model of GPU intrinsics, with flush-to-zero") &&
    add_plain<ForEveryModel<Fused>>("fused", "fused multiply-add in the data's type") &&
    add_plain<ForEveryModel<Wrapped>>("wrapped", "the angle wrapped to one turn in f32") &&
    add_plain<ForEveryModel<Shifted>>("shifted", "cos as the sin of a shifted angle") &&

    add_plain<GainLast>("gain-last", "the gain applied to the result, in the data's type") &&
    add_plain<ForEveryModel<QuantisingKernel>>("fp8-keys", "k scaled and saturated to 8 bits") &&
    add_plain<ForEveryModel<CastsLast>>("casts-last",
                                        "the result cast to another type, without saturation") &&
    add_plain<Matrix>("matrix", "a dense matrix product on [batch, tokens, head_dim]");

}  // namespace
}  // namespace ropecheck::plain
