#include "impl/plain/attention.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "impl/plain/plugin.hpp"

namespace ropecheck::plain {

void Attention::declare(ropecheck_plugin& plugin) {
  NormingKernel::declare(plugin);
  plugin.norm = ROPECHECK_NORM_NONE;
  plugin.kind = ROPECHECK_KIND_ATTENTION;
  plugin.in_place = ROPECHECK_IN_PLACE_NEVER;
}

void CachingAttention::declare(ropecheck_plugin& plugin) {
  Attention::declare(plugin);
  plugin.rotate = nullptr;
  plugin.append = dispatch<Attention, &Attention::append>;
  plugin.truncate = dispatch<Attention, &Attention::truncate>;
}

int Attention::rotate() {
  rows_.assign(rows(), {});
  return NormingKernel::rotate();
}

int Attention::append() {
  rows_.resize(rows());
  for (Index row = 0; row < rows(); ++row) {
    for (Site site{row}; site.token < tokens(row); ++site.token)
      rotate_token(site, {appended_position(site)});
  }
  return ROPECHECK_OK;
}

int Attention::truncate() {
  for (std::vector<Entry>& row : rows_) row.resize(call().keep);
  return ROPECHECK_OK;
}

Heads Attention::held(const Tensor& tensor, Side side, Site token, const Positions& at) {
  Heads result = transformed(load_heads(tensor, token), side, turns(token, at, side));
  for (Head& head : result) {
    for (double& value : head) value = rounded(dtype(), value);
  }
  return result;
}

void Attention::rotate_token(Site token, const Positions& at) {
  std::vector<Entry>& entries = rows_[token.row];
  entries.push_back({held(*call().k, Side::key, token, at), load_heads(*call().v, token)});
  const Heads queries = held(*call().q, Side::query, token, at);
  const Index group = heads(*call().q) / heads(*call().k);
  for (Site site = token; site.head < std::ssize(queries); ++site.head)
    store(*call().q_out, site, attended(queries[site.head], entries, site.head / group));
}

Head Attention::attended(const Head& query, const std::vector<Entry>& entries, Index head) {
  const auto product = [](double a, double b) { return static_cast<float>(a * b); };
  std::vector<float> scores;
  scores.reserve(entries.size());
  for (const Entry& entry : entries) {
    scores.push_back(product(call().softmax_scale, std::inner_product(query.begin(), query.end(),
                                                                      entry.keys[head].begin(),
                                                                      0.0F, std::plus{}, product)));
  }
  const float largest = std::ranges::max(scores);
  std::vector<float> sums(query.size());
  float total = 0;
  for (std::size_t token = 0; token < entries.size(); ++token) {
    const float weight = std::exp(scores[token] - largest);
    const double narrow = rounded(dtype(), weight);
    total += weight;
    for (std::size_t channel = 0; channel < sums.size(); ++channel)
      sums[channel] += product(narrow, entries[token].values[head][channel]);
  }
  Head result;
  for (const float sum : sums) result.push_back(sum / total);
  return result;
}

}  // namespace ropecheck::plain
