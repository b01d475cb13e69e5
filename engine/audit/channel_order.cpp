#include "engine/audit/channel_order.hpp"

#include <algorithm>
#include <cmath>

namespace ropecheck::audit {
namespace {

/// The factor is rounded with each product, to bf16 at worst.
constexpr double kRelativeSlack = 0x1p-6;

bool has_a_multiple_of(const Tensor& projection, const std::vector<double>& run) {
  const Index pivot =
      std::ranges::max_element(run, {}, [](double x) { return std::fabs(x); }) - run.begin();
  for (Index start = 0; start + std::ssize(run) <= projection.shape().channels; ++start) {
    const double factor = projection.at(0, start + pivot) / run[pivot];
    const auto is_alike = [&](Index i) {
      const double wanted = factor * run[i];
      return std::fabs(projection.at(0, start + i) - wanted) <= kRelativeSlack * std::fabs(wanted);
    };
    Index alike = 0;
    while (alike < std::ssize(run) && is_alike(alike)) ++alike;
    if (alike == std::ssize(run) && std::isnormal(factor)) return true;
  }
  return false;
}

}  // namespace

ChannelOrder usual_order(const Spec& spec) {
  if (output_pairing(spec.pairing) == spec.pairing) return {};
  return {Pairing::interleaved, Pairing::half};
}

std::optional<ChannelOrder> seen_order(const Spec& spec, const Tensor& unrotated,
                                       const std::vector<Tensor>& projections) {
  std::vector<ChannelOrder> found;
  for (const ChannelOrder order : {ChannelOrder{},
                                   {Pairing::interleaved, Pairing::half},
                                   {Pairing::half, Pairing::interleaved}}) {
    const Tensor x = order.as_projected(spec, unrotated);
    std::vector<double> run;
    run.reserve(spec.rotary_dim);
    for (int i = 0; i < spec.rotary_dim; ++i) run.push_back(x.at(0, spec.rotated().begin + i));
    const auto has_it = [&](const Tensor& each) { return has_a_multiple_of(each, run); };
    if (std::ranges::any_of(projections, has_it)) found.push_back(order);
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

}  // namespace ropecheck::audit
