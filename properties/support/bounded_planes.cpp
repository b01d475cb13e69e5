#include "properties/support/bounded_planes.hpp"

#include "reference/cloned.hpp"

namespace ropecheck {
namespace {

/// Below anything that f32 data or their products can reach, and not a slow subnormal double.
constexpr double kNegligible = 0x1p-500;

template <class Real>
[[gnu::always_inline]] inline void fill_columns(const NormalForm& form, const double* channels,
                                                Real* columns) {
  const Index count = std::ssize(form.planes);
  const Plane* planes = form.planes.data();
  const auto fill = [&](const auto& channels_of_plane) __attribute__((always_inline)) {
    ROPECHECK_INDEPENDENT
    for (Index i = 0; i < count; ++i) {
      const Pair<Index> place = channels_of_plane(i);
      const Real first = channels[place.first] * columns[3 * count + i];
      const Real second = channels[place.second] * columns[3 * count + i];
      columns[i] = first;
      columns[count + i] = second;
      columns[2 * count + i] = std::sqrt(first * first + second * second);
    }
  };
  const Pair<Index> start{planes->first, planes->second};
  const int step = rule_of(form.spec.pairing).channel_step;
  if (step == 1)
    return fill([=](Index i) { return Pair<Index>{start.first + i, start.second + i}; });
  if (step == 2)
    return fill([=](Index i) { return Pair<Index>{start.first + 2 * i, start.first + 2 * i + 1}; });
  fill([=](Index i) { return Pair<Index>{planes[i].first, planes[i].second}; });
}

}  // namespace

ROPECHECK_CLONES void fill_narrow_columns(const NormalForm& form, const double* channels,
                                          double* columns) {
  fill_columns(form, channels, columns);
}

template <class Real>
BoundedPlanes<Real>::BoundedPlanes(const Bounds& bounds, const BoundedTensor& tensor)
    : bounds_(bounds),
      tensor_(tensor),
      count_(bounds.form().spec.planes()),
      columns_(4 * count_),
      channels_(tensor.shape().channels),
      drifts_(count_),
      head_{columns_.data(), &columns_[count_], &columns_[2 * count_], drifts_.data()} {}

template <class Real>
long double BoundedPlanes<Real>::gain(int plane) const {
  const RotationHistory& history = history_.value();
  if (history.steps == 0) return history.gain;
  return history.gain * std::exp(bounds_.form().planes[plane].decay * history.steps);
}

template <class Real>
void BoundedPlanes<Real>::follow(const RotationHistory& history) {
  const std::optional<RotationHistory> last = std::exchange(history_, history);
  if (!last || !last->has_gain_of(history)) {
    for (int i = 0; i < count_; ++i) columns_[3 * count_ + i] = static_cast<Real>(1 / gain(i));
  }
  if (!last || last->distances != history.distances || last->rotations != history.rotations) {
    for (int i = 0; i < count_; ++i) {
      drifts_[i] = bounds_.angle_error().from_exact(
          i, history.distances[bounds_.form().planes[i].axis], static_cast<int>(history.rotations));
    }
  }
  // Values that the target has not touched may be the oracle's, rounded to f64.
  constexpr Real kUntouched =
      std::is_same_v<Real, double> ? kNegligible : std::numeric_limits<double>::denorm_min();
  const bool is_touched = history.rotations > 0;
  head_.absolute_noise = is_touched ? static_cast<Real>(history.noise.absolute) : kUntouched;
  head_.relative_noise =
      is_touched ? history.noise.relative : 0x1p-53 + 2 * kOracleError<long double>;
  head_.stretch = 1 / std::max<Real>(1 - head_.relative_noise, 0x1p-20);
}

template <class Real>
void BoundedPlanes<Real>::read(Index vector) {
  follow(tensor_.history(vector));
  load_all(tensor_.values().dtype(), tensor_.values().data(vector), channels_);
  if constexpr (std::is_same_v<Real, double>) {
    fill_narrow_columns(bounds_.form(), channels_.data(), columns_.data());
  } else {
    fill_columns(bounds_.form(), channels_.data(), columns_.data());
  }
}

template class BoundedPlanes<double>;
template class BoundedPlanes<long double>;

}  // namespace ropecheck
