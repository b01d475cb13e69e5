#include "impl/plain/serving.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ropecheck::plain {
namespace {

constexpr double kLeastGroupMagnitude = 1e-10;

void* element_at(const Tensor& tensor, std::initializer_list<Index> indices) {
  Index offset = 0;
  const Index* stride = tensor.strides;
  for (const Index index : indices) offset += index * *stride++;
  return static_cast<char*>(tensor.data) + offset * tensor.dtype.bits / 8;
}

}  // namespace

void ServingKernel::declare(ropecheck_plugin& plugin) {
  NormingKernel::declare(plugin);
  plugin.norm = ROPECHECK_NORM_NONE;
  plugin.tensors = ROPECHECK_QKV;
  plugin.layout = ROPECHECK_THD;
  plugin.cache_layout = ROPECHECK_CACHE_NHD;
  plugin.padding_slots = ROPECHECK_PADDING_SKIP_WRITE;
}

void QuantisingServingKernel::declare(ropecheck_plugin& plugin) {
  ServingKernel::declare(plugin);
  plugin.cache_dtypes = ROPECHECK_DATA | ROPECHECK_E4M3 | ROPECHECK_E5M2;
  plugin.scales = ROPECHECK_K_SCALE | ROPECHECK_V_SCALE;
  plugin.scale_mode = ROPECHECK_SCALE_DIVIDE;
}

void DynamicServingKernel::declare(ropecheck_plugin& plugin) {
  ServingKernel::declare(plugin);
  plugin.in_place = ROPECHECK_IN_PLACE_NEVER;
  plugin.returns = ROPECHECK_RETURNS_Q;
  plugin.output_dtypes = ROPECHECK_E4M3;
  plugin.cache_dtypes = ROPECHECK_E4M3 | ROPECHECK_E5M2;
  plugin.scale_mode = ROPECHECK_SCALE_DYNAMIC;
}

void LatentKernel::declare(ropecheck_plugin& plugin) {
  ServingKernel::declare(plugin);
  plugin.tensors = ROPECHECK_QK;
  plugin.windows = ROPECHECK_FRONT | ROPECHECK_TAIL;
  plugin.in_place = ROPECHECK_IN_PLACE_NEVER;
  plugin.shared_key = 1;
  plugin.nope = ROPECHECK_Q_NOPE | ROPECHECK_K_NOPE;
  plugin.cache_layout = ROPECHECK_CACHE_MLA;
  plugin.returns = ROPECHECK_RETURNS_Q;
  plugin.output_dtypes = ROPECHECK_DATA | ROPECHECK_E4M3;
  plugin.cache_dtypes = ROPECHECK_DATA | ROPECHECK_E4M3;
  plugin.scales = ROPECHECK_Q_SCALE | ROPECHECK_K_SCALE;
}

void GatedKernel::declare(ropecheck_plugin& plugin) {
  NormingKernel::declare(plugin);
  plugin.layout = ROPECHECK_THD;
  plugin.in_place = ROPECHECK_IN_PLACE_NEVER;
  plugin.gate = 1;
  plugin.packed = ROPECHECK_PACKED_Q_GATE;
}

void ServingKernel::rotate_token(Site token, const Positions& at) {
  const Index own_slot = call().k_cache == nullptr ? 0 : slot(token);
  const int skipped = own_slot < 0 ? padding() : ROPECHECK_PADDING_NONE;
  if (skipped == ROPECHECK_PADDING_SKIP_TOKEN) return;
  Heads last;
  for (const Side side : {Side::query, Side::key}) {
    if (side == Side::key && (call().k == nullptr || skipped == ROPECHECK_PADDING_SKIP_K)) break;
    last = transformed(whole_heads(side, token), side, turns(token, at, side));
    write_output(side, token, last);
  }
  if (call().gate != nullptr) copy_gate(token, at);
  if (call().v_out != nullptr) copy_values(token, {});
  if (call().k_cache == nullptr || own_slot < 0) return;
  write_cache(Part::k, token, own_slot, last);
  if (call().v_cache != nullptr)
    write_cache(Part::v, token, own_slot, load_heads(*call().v, token));
}

Head ServingKernel::joined(const Head& rotated, const Head& unrotated) {
  Head head = unrotated;
  head.insert(head.begin() + first_rotated(), rotated.begin(), rotated.end());
  return head;
}

Heads ServingKernel::whole_heads(Side side, Site token) {
  Heads whole = load_heads(side == Side::query ? *call().q : *call().k, token);
  if (plugin().nope == 0) return whole;
  const Tensor* nope = side == Side::query ? call().q_nope : call().k_nope;
  for (Site site = token; site.head < std::ssize(whole); ++site.head) {
    whole[site.head] =
        joined(whole[site.head],
               nope == nullptr ? Head(spec().head_dim - spec().rotary_dim) : load(*nope, site));
  }
  return whole;
}

void ServingKernel::copy_gate(Site token, const Positions& /*at*/) {
  for (Site site = token; site.head < heads(*call().gate) && !in_place(); ++site.head)
    store(*call().gate_out, site, load(*call().gate, site));
}

void ServingKernel::store_scaled(const Tensor& tensor, Site site, const Head& head) {
  for (int channel = 0; channel < std::ssize(head); ++channel)
    write(ropecheck_dtype(&tensor), address(tensor, site, channel), head[channel]);
}

void ServingKernel::write_output(Side side, Site token, const Heads& heads) {
  const bool is_q = side == Side::query;
  const Tensor* output = is_q ? call().q_out : call().k_out;
  const Tensor* unrotated = is_q ? call().q_nope_out : call().k_nope_out;
  for (Site site = token; output != nullptr && site.head < std::ssize(heads); ++site.head) {
    auto [values, scales] =
        scaled(heads[site.head], is_q ? Part::q : Part::k, ropecheck_dtype(output));
    if (!scales.empty()) store_scaled(is_q ? *call().q_scales : *call().k_scales, site, scales);
    if (output->shape[output->ndim - 1] == spec().head_dim) {
      store_scaled(*output, site, values);
      continue;
    }
    const auto rotated = values.begin() + first_rotated();
    store_scaled(*output, site, Head(rotated, rotated + spec().rotary_dim));
    values.erase(rotated, rotated + spec().rotary_dim);
    if (unrotated != nullptr) store_scaled(*unrotated, site, values);
  }
}

ServingKernel::Scaled ServingKernel::scaled(Head head, Part part, Type type) {
  if (type != ROPECHECK_E4M3 && type != ROPECHECK_E5M2) return {head};
  if (plugin().scale_mode != ROPECHECK_SCALE_DYNAMIC) {
    const double scale = fl(static_scale(part));
    for (double& value : head)
      value = saturated(type, fl(divides() ? value / scale : value * scale));
    return {head};
  }
  const Index size = plugin().scale_group == 0 ? spec().head_dim : plugin().scale_group;
  Head scales;
  for (auto first = head.begin(); first != head.end();) {
    const auto last = first + std::min<Index>(size, head.end() - first);
    const double scale = scales.emplace_back(dynamic_scale(Head(first, last), type));
    for (; first != last; ++first) *first = saturated(type, fl(*first / scale));
  }
  return {head, scales};
}

double ServingKernel::static_scale(Part part) {
  return part == Part::q ? call().q_scale : (part == Part::k ? call().k_scale : call().v_scale);
}

double ServingKernel::dynamic_scale(const Head& group, Type type) {
  double largest = kLeastGroupMagnitude;
  for (const double value : group) largest = std::max(largest, std::fabs(value));
  const double scale =
      rounded(ROPECHECK_F32, largest / saturated(type, std::numeric_limits<double>::max()));
  return plugin().scale_power_of_two == 0 ? scale : std::exp2(std::ceil(std::log2(scale)));
}

Index ServingKernel::block_size() const {
  const Index* shape = call().k_cache->shape;
  switch (plugin().cache_layout) {
    case ROPECHECK_CACHE_FLAT:
      return 1;
    case ROPECHECK_CACHE_HND:
      return shape[2];
    case ROPECHECK_CACHE_TILED:
    case ROPECHECK_CACHE_SHUFFLED:
      return shape[3];
    default:
      return shape[1];
  }
}

Index ServingKernel::slot(Site token) {
  if (call().block_table != nullptr) {
    const Index number = ropecheck_index_at(call().cache_lens, token.row, 0) + token.token;
    return ropecheck_index_at(call().block_table, token.row, number / block_size()) * block_size() +
           number % block_size();
  }
  return call().slots->ndim == 1 ? ropecheck_index_at(call().slots, packed_token(token), 0)
                                 : ropecheck_index_at(call().slots, token.row, token.token);
}

ServingKernel::Place ServingKernel::place_of(Index slot, Index head) {
  return {slot / block_size(), slot % block_size(), head};
}

void* ServingKernel::cache_address(const Tensor& cache, Part part, Place place, Index channel) {
  const auto [block, offset, head] = place;
  const Index tile = cache.shape[cache.ndim - 1];
  switch (plugin().cache_layout) {
    case ROPECHECK_CACHE_NHD:
      return element_at(cache, {block, offset, head, channel});
    case ROPECHECK_CACHE_HND:
      return element_at(cache, {block, head, offset, channel});
    case ROPECHECK_CACHE_FLAT:
      return element_at(cache, {block, head * spec().head_dim + channel});
    case ROPECHECK_CACHE_MLA:
      return element_at(cache, {block, offset, channel});
    default:
      if (part == Part::k)
        return element_at(cache, {block, head, channel / tile, offset, channel % tile});
      return cache.ndim == 4
                 ? element_at(cache, {block, head, channel, offset})
                 : element_at(cache, {block, head, offset / tile, channel, offset % tile});
  }
}

void ServingKernel::write_cache(Part part, Site /*token*/, Index slot, const Heads& heads) {
  const Tensor& cache = part == Part::k ? *call().k_cache : *call().v_cache;
  const Tensor* of_scales = part == Part::k ? call().k_scales : call().v_scales;
  for (Index head = 0; head < std::ssize(heads); ++head) {
    const Place place = place_of(slot, head);
    const auto [values, scales] = scaled(heads[head], part, ropecheck_dtype(&cache));
    for (Index channel = 0; channel < std::ssize(values); ++channel)
      write(ropecheck_dtype(&cache), cache_address(cache, part, place, channel), values[channel]);
    for (Index group = 0; group < std::ssize(scales); ++group)
      write(ropecheck_dtype(of_scales),
            element_at(*of_scales, {place.block, place.offset, head, group}), scales[group]);
  }
}

}  // namespace ropecheck::plain
