#include "engine/accuracy/normed_probes.hpp"

#include <algorithm>

#include "engine/accuracy/probes.hpp"
#include "harness/features/feature.hpp"
#include "properties/support/lone_rotation.hpp"
#include "reference/judge.hpp"

namespace ropecheck {

NormedProbes::NormedProbes(Session& session, const Call& call, const Tensor& probes,
                           const Output& y)
    : start_(call.positions.front()) {
  const Declaration& d = session.declaration();
  const Index queries = kProbeHeads - call.k_heads;
  for (const Product source : {Product::q, Product::k}) {
    const bool is_q = source == Product::q;
    if (!is_q && call.k_heads == 0) break;
    const Part& part = parts_.emplace_back(Part{
        session.expectations().bounds(y.length, call.dtype, steps_of(d, call, showing(d, source))),
        take(probes, Dimension::heads,
             is_q ? index_range(0, queries) : index_range(queries, kProbeHeads)),
        &y[source], is_q ? 0 : call.k_heads});
    const Tensor normed = normed_input({d, session.spec(), call}, source, part.x, DType::f64);
    exact_ = is_q ? normed : concatenate(exact_, normed, Dimension::heads);
  }
}

double NormedProbes::ratio_of(Index token) const {
  const std::array only{token};
  double worst = 0;
  for (const Part& part : parts_) {
    const std::vector<Index> positions(part.bounds.form().spec.axis_count(), start_ + token);
    worst =
        std::max(worst, judge(part.bounds, take(part.x, Dimension::tokens, only),
                              take(*part.y, Dimension::tokens, only), {positions, part.key_heads})
                            .worst_ratio);
  }
  return worst;
}

}  // namespace ropecheck
