#pragma once

namespace ropecheck {

/// The two channels of one plane.
template <class Real>
struct Pair {
  Real first;
  Real second;
};

/// The cosine and sine of one angle.
template <class Real>
struct Turn {
  Real cos;
  Real sin;

  Pair<Real> operator()(const Pair<Real>& x) const {
    return {x.first * cos - x.second * sin, x.first * sin + x.second * cos};
  }
};

}  // namespace ropecheck
