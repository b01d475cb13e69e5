#include "impl/plain/norming.hpp"

#include <cmath>

namespace ropecheck::plain {
namespace {

double parameter_at(const Tensor& vector, Index channel) {
  return read(ropecheck_dtype(&vector), ropecheck_at(&vector, channel, 0, 0, 0));
}

}  // namespace

void NormingKernel::declare(ropecheck_plugin& plugin) {
  plugin.dtypes = ROPECHECK_F32 | ROPECHECK_F16 | ROPECHECK_BF16;
  plugin.inverse = 0;
  plugin.tensors = ROPECHECK_QK;
  plugin.norm = ROPECHECK_NORM_RMS;
}

void NormingKernel::rotate_token(Site token, const Positions& at) {
  for (const Side side : {Side::query, Side::key}) {
    const Tensor* from = side == Side::query ? call().q : call().k;
    if (from == nullptr) continue;
    Site site = token;
    for (const Head& head : transformed(load_heads(*from, token), side, turns(token, at, side))) {
      store(side == Side::query ? *call().q_out : *call().k_out, site, head);
      ++site.head;
    }
  }
  if (call().v != nullptr) copy_values(token, {});
}

Heads NormingKernel::load_heads(const Tensor& tensor, Site token) {
  Heads loaded;
  for (Site site = token; site.head < heads(tensor); ++site.head)
    loaded.push_back(load(tensor, site));
  return loaded;
}

Heads NormingKernel::transformed(Heads heads, Side side, const std::vector<Turn>& turns) {
  if (norms(side) && norms_first()) heads = normed_heads(heads, side);
  for (Head& head : heads) head = turned(head, turns);
  return norms(side) && !norms_first() ? normed_heads(heads, side) : heads;
}

bool NormingKernel::norms(Side side) const {
  return plugin().norm != ROPECHECK_NORM_NONE &&
         plugin().norms != (side == Side::query ? ROPECHECK_NORMS_K : ROPECHECK_NORMS_Q);
}

Heads NormingKernel::normed_heads(Heads heads, Side side) {
  if (plugin().norm != ROPECHECK_NORM_RMS_TOKEN) {
    for (Head& head : heads) head = normed(head, side);
    return heads;
  }
  Head token;
  for (const Head& head : heads) token.insert(token.end(), head.begin(), head.end());
  token = normed(token, side);
  auto next = token.begin();
  for (Head& head : heads) {
    for (double& value : head) value = *next++;
  }
  return heads;
}

Head NormingKernel::normed(Head group, Side side) {
  const auto [statistics, products, result] = roundings();
  if (plugin().norm == ROPECHECK_NORM_LAYER) {
    const double centre = mean(group);
    for (double& value : group) value = rounded(statistics, value - centre);
  }
  const double root = reciprocal_root(mean_square(group));
  for (Index i = 0; i < std::ssize(group); ++i) {
    double value = rounded(products, rounded(products, group[i] * root) * factor(side, i));
    if (plugin().norm_bias != 0) value = rounded(products, value + bias(side, i));
    group[i] = rounded(result, value);
  }
  return group;
}

double NormingKernel::mean(const Head& group) {
  float sum = 0;
  for (const double value : group) sum += static_cast<float>(value);
  return rounded(roundings().statistics, sum / static_cast<float>(group.size()));
}

double NormingKernel::mean_square(const Head& group) {
  const Type type = roundings().statistics;
  float sum = 0;
  for (const double value : group) sum += static_cast<float>(rounded(type, value * value));
  return rounded(type, sum / static_cast<float>(group.size()));
}

double NormingKernel::reciprocal_root(double mean_square) {
  const Type type = roundings().statistics;
  return rounded(type,
                 1 / std::sqrt(rounded(type, mean_square + rounded(ROPECHECK_F32, call().eps))));
}

double NormingKernel::factor(Side side, Index channel) {
  if (plugin().norm_weight == ROPECHECK_WEIGHT_NONE) return 1;
  const double weight =
      parameter_at(side == Side::query ? *call().q_weight : *call().k_weight, channel);
  return rounded(roundings().products, adds_one() ? 1 + weight : weight);
}

double NormingKernel::bias(Side side, Index channel) {
  return parameter_at(side == Side::query ? *call().q_bias : *call().k_bias, channel);
}

}  // namespace ropecheck::plain
