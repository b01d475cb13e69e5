// Room for the results, and the way back from it to whole heads.
#include "harness/features/feature.hpp"
#include "harness/features/paging.hpp"
#include "harness/features/scales.hpp"
#include "harness/kinds/stored_tokens.hpp"
#include "harness/memory/staging.hpp"

namespace ropecheck {
namespace {

struct ProductOperands {
  Operand input;
  Operand output;
  Operand scales;
  /// The unrotated part, where that has tensors of its own.
  Operand nope;
  Operand nope_output;
};

const ProductOperands& operands_of(Product product) {
  using enum Operand;
  static constexpr std::array<ProductOperands, names(Product{}).size()> kRows{
      {{q, q_out, q_scales, q_nope, q_nope_out},
       {k, k_out, k_scales, k_nope, k_nope_out},
       {v, v_out},
       {gate, gate_out},
       {k, k_cache, k_scales},
       {v, v_cache, v_scales}}};
  return kRows.at(static_cast<std::size_t>(product));
}

/// The unrotated part of a kernel that does not return it, as a flawless one would have.
Tensor as_if_passed_through(const Tensor& x, const Effect& effect) {
  Tensor y(effect.dtype, x.shape());
  const double limit = effect.dtype == x.dtype() ? std::numeric_limits<double>::infinity()
                                                 : largest_finite(effect.dtype);
  for (Index i = 0; i < x.shape().elements(); ++i)
    y.set(0, i, std::clamp(x.at(0, i) * effect.scale, -limit, limit));
  return y;
}

}  // namespace

void Staging::stage_output(Operand operand, Product product, Shape shape,
                           std::optional<Operand> input) {
  Strided output;
  if (input && in_place()) {
    output = staged_inputs_.at(*input);
  } else {
    const View view =
        input ? call_.storage.outputs.at(std::min(static_cast<int>(product), 2)) : View{};
    output = place_tensor(operand, input ? dtype_of(declaration_, call_, product) : DType::f32,
                          shape, view, {}, Filling::results);
    buffers_->poison(samples_of(output));
  }
  frame_.tensors[operand] = buffer_of(output, dimensions_of(declaration_.layout));
  writable_[operand] = samples_of(output);
  if (preserves(call_, {Invariant::every_result}) ||
      (call_.padding.empty() && is_due(declaration_, product, -1)))
    outputs_[operand] = samples_of(output);
}

void Staging::stage_cache(Operand operand, const CacheGeometry& geometry) {
  place_vector(operand, geometry.initial_memory());
  frame_.tensors[operand].shape = geometry.shape();
  frame_.tensors[operand].strides = geometry.strides();
  writable_[operand] = staged_inputs_.at(operand);
}

void Staging::stage_outputs() {
  for (const Product product : all_values<Product>()) {
    const ProductOperands& own = operands_of(product);
    if (!gives(declaration_, product)) {
      const bool is_scratch = in_place() && (product == Product::q || product == Product::k);
      if (is_scratch && staged_inputs_.contains(own.input))
        writable_[own.input] = samples_of(staged_inputs_.at(own.input));
      continue;
    }
    const std::optional<DynamicScaling> scaling = dynamic_scaling(declaration_, call_, product);
    const Index groups = scaling ? scaling->groups(inputs_.spec.head_dim) : 0;
    if (is_cached(product)) {
      stage_cache(own.output, geometry_of(sent(), product));
      if (scaling) stage_cache(own.scales, geometry_of_scales(sent(), product, groups));
      continue;
    }
    Shape shape = staged_inputs_.at(own.input).shape;
    if (product != Product::q) shape.tokens += kept_by(call_, inputs_.stored);
    const bool has_nope = is_rotated(declaration_, product) && staged_inputs_.contains(own.nope);
    if (has_nope && declaration_.nope_outputs == NopeOutputs::joined)
      shape.channels = inputs_.spec.head_dim;
    stage_output(own.output, product, shape, own.input);
    if (has_nope && declaration_.nope_outputs == NopeOutputs::separate)
      stage_output(own.nope_output, product, staged_inputs_.at(own.nope).shape, own.nope);
    shape.channels = groups;
    if (scaling) stage_output(own.scales, product, shape, std::nullopt);
  }
}

Tensor Staging::read_heads(Product product) const {
  const ProductOperands& own = operands_of(product);
  const Spec& spec = inputs_.spec;
  Tensor heads = buffers_->read(writable_.at(own.output));
  if (is_cached(product) || heads.shape().channels == spec.head_dim) return heads;
  const Index first = product == Product::q ? 0 : call_.q_heads;
  const Tensor rest =
      writable_.contains(own.nope_output)
          ? buffers_->read(writable_.at(own.nope_output))
          : as_if_passed_through(
                take(take(inputs_.x, Dimension::heads,
                          index_range(first, first + heads.shape().heads)),
                     Dimension::channels,
                     index_range(spec.unrotated().begin, spec.unrotated().end)),
                effect_of(steps_of(declaration_, call_, product), spec, call_.dtype));
  return spec.window == Window::front ? concatenate(heads, rest, Dimension::channels)
                                      : concatenate(rest, heads, Dimension::channels);
}

Output Staging::read() const {
  Output output;
  for (const Product product : all_values<Product>()) {
    if (!call_.carries_data() || !gives(declaration_, product)) continue;
    output[product] = read_heads(product);
    if (dynamic_scaling(declaration_, call_, product))
      output.scales[product] = buffers_->read(writable_.at(operands_of(product).scales));
    const Product source = source_of(declaration_, product);
    if (gives(declaration_, source)) continue;
    output[source] =
        geometry_of(sent(), product)
            .gather(output[product], slots_of(declaration_, call_), call_.batch, call_.tokens);
  }
  return output;
}

}  // namespace ropecheck
