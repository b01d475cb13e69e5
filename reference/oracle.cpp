#include "reference/oracle.hpp"

#include "reference/multiprecision.hpp"

namespace ropecheck {
namespace {

Turn<long double> rounded_turn(const Big& angle) {
  const Turn<Big> turn = exact_turn(angle);
  return {turn.cos.convert_to<long double>(), turn.sin.convert_to<long double>()};
}

}  // namespace

struct Oracle::ExactFrequencies {
  std::vector<Big> values;
};

Oracle::Oracle(const Spec& spec, Index length, Authority authority) : Oracle(lower(spec, length)) {
  if (authority == Authority::multiprecision) {
    exact_ = std::make_shared<const ExactFrequencies>(
        ExactFrequencies{exact_spectrum(spec, length).frequencies});
  }
}

Oracle Oracle::without_gain() const {
  auto form = std::make_shared<NormalForm>(*form_);
  form->gain = 1;
  Oracle oracle(std::move(form));
  oracle.exact_ = exact_;
  return oracle;
}

Oracle Oracle::spaced(const Spacing& spacing) const {
  Oracle oracle = *this;
  if (!spacing.empty()) oracle.form_ = std::make_shared<NormalForm>(with_spacing(*form_, spacing));
  return oracle;
}

Turn<long double> Oracle::multiprecision_turn(int plane, Index position) const {
  const bool reversed = form_->spec.sign == Sign::reversed;
  const double step = spacing_on(form_->spacing, form_->planes[plane].axis).step;
  return rounded_turn(exact_->values[plane] * step * (reversed ? -position : position));
}

double Oracle::delivered_angle(int plane, Index position, DType dtype) const {
  const Plane& entry = form_->planes[plane];
  const long double frequency = static_cast<long double>(entry.frequency) + entry.frequency_low;
  return round_to(dtype, static_cast<double>(frequency * position));
}

Turn<long double> Oracle::table_turn(int plane, Index position, Side side,
                                     Delivery delivery) const {
  const long double gain = form_->gain_at(plane, position, side);
  if (delivery.form == AngleForm::angle_table) {
    const long double angle = delivered_angle(plane, position, delivery.dtype);
    const auto pure =
        exact_ ? rounded_turn(Big(angle)) : Turn<long double>{std::cos(angle), std::sin(angle)};
    return {gain * pure.cos, gain * pure.sin};
  }
  const Turn<long double> pure = turn<long double>(plane, position);
  return {round_to(delivery.dtype, static_cast<double>(gain * pure.cos)),
          round_to(delivery.dtype, static_cast<double>(gain * pure.sin))};
}

Tensor Oracle::rotate(const Tensor& x, std::span<const Index> positions, Gain gain,
                      Side side) const {
  const Shape shape = x.shape();
  Tensor y(DType::f64, shape);
  std::vector<Turn<long double>> turns(form_->planes.size());
  for (Index token = 0; token < shape.all_tokens(); ++token) {
    for (int i = 0; i < std::ssize(turns); ++i) {
      const Index position = position_of(positions, shape.all_tokens(), form_->planes[i], token);
      turns[i] = gain == Gain::applied ? delivered_turn<long double>(i, position, side, {})
                                       : turn<long double>(i, position);
    }
    for (Index vector = token * shape.heads; vector < (token + 1) * shape.heads; ++vector) {
      const std::span head(reinterpret_cast<double*>(y.data(vector)), shape.channels);
      load_all(x.dtype(), x.data(vector), head);
      for (std::size_t i = 0; i < turns.size(); ++i) {
        const Plane& plane = form_->planes[i];
        const auto rotated = turns[i]({head[plane.first], head[plane.second]});
        head[plane.first] = static_cast<double>(rotated.first);
        head[plane.second] = static_cast<double>(rotated.second);
      }
    }
  }
  return y;
}

}  // namespace ropecheck
