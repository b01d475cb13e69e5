#include "engine/accuracy/derived.hpp"

#include "reference/bounds.hpp"

namespace ropecheck {
namespace {

class WorstPlane {
 public:
  WorstPlane(const Spec& spec, Index context, const Precision& precision, DType dtype,
             Delivery delivery, const Steps& steps)
      : precision_(precision),
        delivery_(delivery),
        longest_(Oracle(spec, context), precision, dtype, delivery, steps),
        shortest_(longest_) {}

  /// In the shortest and the longest call that can hold the position.
  ErrorSources at(Index position) {
    const Spec spec = longest_.form().spec;
    const Index length = settled_length(spec, position + 1);
    if (shortest_.form().length != length)
      shortest_ =
          Bounds(Oracle(spec, length), precision_, longest_.dtype(), delivery_, longest_.steps());
    ErrorSources worst;
    for (const Bounds* bounds : {&shortest_, &longest_}) {
      for (int plane = 0; plane < spec.planes(); ++plane) {
        const ErrorSources sources = bounds->sources(plane, position);
        if (sources.total() > worst.total()) worst = sources;
      }
    }
    return worst;
  }

  /// The first position over the budget, or the end. The bound has no maximum inside the piece.
  Index first_over(Stretch piece, double budget) {
    if (at(piece.begin).total() > budget) return piece.begin;
    if (at(piece.end - 1).total() <= budget) return piece.end;
    Index over = piece.end - 1;
    for (Index safe = piece.begin; safe + 1 < over;) {
      const Index middle = (safe + over) / 2;
      (at(middle).total() <= budget ? safe : over) = middle;
    }
    return over;
  }

 private:
  Precision precision_;
  Delivery delivery_;
  Bounds longest_;
  Bounds shortest_;
};

/// The bound may fall where a schedule changes, so a stretch is cut there.
std::vector<Stretch> pieces_of(Stretch stretch, const Spec& spec) {
  std::vector<Index> cuts = thresholds(spec);
  std::ranges::sort(cuts);
  std::vector<Stretch> pieces{stretch};
  for (const Index cut : cuts) {
    if (cut <= pieces.back().begin || cut >= stretch.end) continue;
    pieces.back().end = cut;
    pieces.push_back({cut, stretch.end});
  }
  return pieces;
}

}  // namespace

Derived derive(const Spec& spec, Index context, const Precision& precision, DType dtype,
               Delivery delivery, double budget, const Steps& steps) {
  WorstPlane worst(spec, context, precision, dtype, delivery, steps);
  Derived derived{.floor = unit_roundoff(dtype)};
  for (const Stretch& stretch : stretches_of(context)) {
    ErrorSources& largest = derived.stretches.emplace_back(DerivedStretch{stretch}).sources;
    for (const Stretch& piece : pieces_of(stretch, spec)) {
      for (const ErrorSources& sources : {worst.at(piece.begin), worst.at(piece.end - 1)}) {
        if (sources.total() > largest.total()) largest = sources;
      }
      if (derived.safe_context == piece.begin)
        derived.safe_context = worst.first_over(piece, budget);
    }
  }
  return derived;
}

}  // namespace ropecheck
