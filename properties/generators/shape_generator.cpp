#include <algorithm>
#include <numeric>

#include "harness/cases/limits.hpp"
#include "harness/features/grid.hpp"
#include "properties/generators/parts.hpp"

namespace ropecheck::gens {
namespace {

constexpr Index kLargestHeadDim = 512;
constexpr Index kMostSweptElements = Index{1} << 22;

/// The sizes that kernels are tuned for, and so have paths of their own for.
struct ModelShape {
  int head_dim;
  int rotary_dim;
  Index q_heads;
  Index k_heads;
};

/// Typical of public models, and of their shards under tensor parallelism. The commonest repeat.
constexpr std::array<ModelShape, 24> kModelShapes{{
    {128, 128, 32, 8}, {128, 128, 32, 8}, {128, 128, 32, 8}, {128, 128, 32, 32}, {128, 128, 64, 8},
    {128, 128, 40, 8}, {128, 128, 28, 4}, {128, 128, 8, 1},  {128, 128, 16, 2},  {64, 64, 32, 8},
    {64, 64, 64, 8},   {64, 64, 14, 2},   {64, 64, 128, 1},  {64, 64, 71, 1},    {96, 96, 32, 32},
    {256, 256, 16, 8}, {256, 256, 8, 4},  {80, 32, 32, 32},  {128, 32, 32, 32},  {128, 64, 32, 2},
    {128, 96, 24, 8},  {96, 24, 64, 64},  {256, 64, 16, 2},  {192, 64, 16, 16},
}};

/// The shapes with this head_dim, or else those that the target takes.
std::vector<ModelShape> model_shapes(const Declaration& declaration, int head_dim = 0) {
  std::vector<ModelShape> found;
  for (const ModelShape& shape : kModelShapes) {
    const bool declared =
        (shape.rotary_dim == shape.head_dim ? declaration.nope.empty() : declaration.partial) &&
        (declaration.rotary_dims.empty() ||
         std::ranges::count(declaration.rotary_dims, shape.rotary_dim) > 0) &&
        (declaration.head_dims.empty() ||
         std::ranges::count(declaration.head_dims, shape.head_dim) > 0);
    if (head_dim == 0 ? declared : shape.head_dim == head_dim) found.push_back(shape);
  }
  return found;
}

Gen<Index> head_dims(const CaseRequest& request) {
  const std::vector<int>& listed = request.declaration.head_dims;
  if (!listed.empty()) {
    const bool is_long = request.scale == CaseScale::sweep || request.scale >= CaseScale::context;
    return is_long ? just<Index>(std::ranges::min(listed))
                   : rc::gen::cast<Index>(elementOf(listed));
  }
  switch (request.scale) {
    case CaseScale::huge:
      return one_of({kLargestHeadDim});
    case CaseScale::long_sequence:
      return one_of({2, 8, 16, 32, 32, 64, 128});
    case CaseScale::prefill:
    case CaseScale::generation:
      return one_of({4, 8, 16, 64});
    case CaseScale::sweep:
    case CaseScale::context:
    case CaseScale::long_context:
      return one_of({8});
    case CaseScale::long_rows:
      return one_of({4, 8, 8, 16, 64});
    case CaseScale::big:
      return one_of({8, 16, 32, 64, 64, 80, 96, 128, 128});
    case CaseScale::ordinary:
    case CaseScale::odd:
      break;
  }
  static const auto ordinary = weightedOneOf<Index>(
      {{2, scaled(between(1, 12), 2)},
       {2, map(near_power_of_two(2, 9, 2),
               [](Index size) { return std::min(size, kLargestHeadDim); })},
       {1, scaled(between(1, kLargestHeadDim / 2), 2)},
       {1, scaled(between(1, 32), 8)},
       {4,
        one_of({32, 64, 64, 64, 80, 96, 112, 128, 128, 128, 192, 256, 512})}});  // Of real models.
  return ordinary;
}

Gen<Spec> with_rotary_dim(const CaseRequest& request, int head_dim) {
  const Declaration& d = request.declaration;
  const bool leaves_some = !d.nope.empty();
  if (leaves_some) head_dim = std::max(head_dim, 4);
  if (!d.rotary_dims.empty()) {
    std::vector<Spec> listed;
    for (const int size : d.rotary_dims) {
      if (size + (leaves_some ? 1 : 0) <= head_dim) listed.push_back({head_dim, size});
    }
    return elementOf(listed);
  }
  const Index planes = (head_dim - (leaves_some ? 1 : 0)) / 2;
  const auto rotated = weightedOneOf<Index>(
      {{7, one_of({planes / 2, planes / 4, planes * 3 / 4, planes - 1, 1, 16, 32})},
       {2, between(1, planes)}});
  const auto partial = map(rotated, [=](Index chosen) {
    return Spec{head_dim, 2 * static_cast<int>(std::clamp<Index>(chosen, 1, planes))};
  });
  const int chance =
      head_dim % 2 != 0 || leaves_some ? 100 : (request.profile().unrotated ? 85 : 30);
  return either(request.declaration.partial ? chance : 0, partial, Spec{head_dim, head_dim});
}

/// The percentage of cases that take a size from a real model.
int realistic_share(CaseScale scale) {
  return scale == CaseScale::prefill ? 100 : (scale == CaseScale::ordinary ? 30 : 0);
}

/// Keeps the size of one dimension, and cuts down the others until the call is cheap enough.
Call fitted(Call call, const Spec& spec, Index elements, Index kept, Index first) {
  std::array sizes{&call.batch, &call.tokens, &call.q_heads};
  std::swap(sizes.back(), sizes.at(kept));
  std::swap(sizes.front(), sizes.at(first));
  for (Index* size : sizes) {
    while (*size > 2 && call.shape(spec).elements() > elements) *size = (*size + 1) / 2;
  }
  return call;
}

Gen<Call> ordinary_shapes(const Declaration& declaration, const Spec& spec, const Call& start) {
  static const auto batches =
      either(90, one_of({1, 1, 1, 2, 2, 2, 3, 4, 5}), near_power_of_two(3, 6));
  static const auto tokens = weightedOneOf<Index>({{3, one_of({1})},
                                                   {3, between(2, 9)},
                                                   {1, scaled(of_any_size(600), 1, 1)},
                                                   {3, near_power_of_two(2, 9)}});
  static const auto heads =
      either(65, one_of({1, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 8}),
             oneOf(near_power_of_two(3, 8),
                   one_of({12, 14, 20, 24, 28, 32, 40, 48, 71, 96, 136, 160, 192})));
  static const auto budgets = weightedElement<Index>({{80, 1 << 11}, {17, 1 << 14}, {3, 1 << 17}});
  static const auto emptied = either(3, either(70, just(&Call::tokens), &Call::batch), nullptr);
  const auto unfitted =
      build(just(start), set(&Call::batch, batches), set(&Call::tokens, tokens),
            set(&Call::q_heads, declaration.layout == Layout::bsd ? one_of({1}) : heads));
  const auto finished = [spec](const Call& drawn, Index elements, Index kept, Index first,
                               Index Call::*empty) {
    Call call = fitted(drawn, spec, elements, kept, first);
    if (empty != nullptr) call.*empty = 0;
    return call;
  };
  return rc::gen::apply(finished, unfitted, budgets, between(0, 2), between(0, 1), emptied);
}

/// Decode, or a few speculated tokens.
Gen<Call> decode_shapes(const Call& start) {
  return build(just(start), set(&Call::batch, one_of({1, 1, 1, 2, 3, 4, 8})),
               set(&Call::tokens, either(15, between(2, 4), 1)));
}

/// One head, for a call that is judged whole.
Gen<Call> narrow_prefill_shapes(const Spec& spec, DType dtype) {
  const auto tokens = map(
      near_power_of_two(10, 14),
      [most = (Index{1} << 19) / spec.head_dim + 1](Index count) { return std::min(count, most); });
  return with(Call{.dtype = dtype, .k_heads = 1}, &Call::tokens, tokens);
}

/// Most end just past a size that kernels cut their calls into.
Gen<Call> long_row_shapes(const Spec& spec, DType dtype, bool may_sample) {
  const auto shaped = [=](Index batch, Index bits, Index chunks, Index excess, Index heads) {
    Call call{
        .dtype = dtype, .batch = batch, .tokens = (chunks << bits) + excess, .q_heads = heads};
    // Sampling keeps the cost down. Without it, the call must be small.
    while (!may_sample && call.shape(spec).elements() > 2 * kMostJudgedInLongRows &&
           call.tokens > excess + 1)
      call.tokens = (call.tokens - excess) / 2 + excess;
    return call;
  };
  return rc::gen::apply(shaped, one_of({1, 2, 2, 2, 3}), between(9, 13), one_of({1, 1, 1, 2}),
                        either(70, one_of({1, 1, 1, 2, 3}), of_any_size(511)), between(1, 2));
}

/// Rows that together hold the request's part of the sweep.
Call sweep_shape(const CaseRequest& request, const Spec& spec, DType dtype) {
  const Declaration& d = request.declaration;
  const auto [first, last, reached] = swept_range(request, spec);
  const Index count = std::min(last + 1 - first, kMostSweptElements / spec.head_dim);
  const Index tokens = allowed_tokens(d, count);
  const bool rows_differ = d.positions == Sharing::per_row && offers(d, Ability::any_positions);
  return {.dtype = dtype,
          .batch = rows_differ ? (count + tokens - 1) / tokens : 1,
          .tokens = tokens,
          .k_heads = 1};
}

/// Mostly a little past 1024 or 2048 tokens, and now and then past 2^14 tokens or 2^24 elements.
Gen<Call> prefill_shapes(const Spec& spec, const Call& start) {
  // The largest are kept to about 128 MiB a tensor, so that two jobs fit in 1 GB.
  const auto budgets = weightedElement<Index>(
      {{8, 1 << 21}, {3, 1 << 23}, {2, start.dtype == DType::f64 ? 1 << 23 : 1 << 25}});
  return mapcat(budgets, [start, head_dim = spec.head_dim](Index elements) {
    const auto shaped = [=](Index batch, Index bits, Index excess) {
      Call call = start;
      call.batch = batch;
      call.tokens = (Index{1} << bits) + excess;
      while (call.q_heads > 1 && batch * call.tokens * call.q_heads * head_dim > elements)
        call.q_heads = (call.q_heads + 1) / 2;
      call.k_heads = elements > (1 << 23) ? 1 : std::gcd(call.q_heads, call.k_heads);
      return call;
    };
    // Samples may end up to 10 tokens short.
    return rc::gen::apply(shaped, elements < (1 << 25) ? one_of({1, 1, 2, 3}) : one_of({1}),
                          elements < (1 << 23) ? between(9, 11) : between(12, 15),
                          between(12, 311));
  });
}

/// Thousands of tokens, as a prefill or as a wide batch of decodes.
Gen<Call> big_shapes(const Declaration& declaration, const Spec& spec, DType dtype) {
  constexpr Index kVectors = 10240;
  const auto shaped = [&declaration, dtype, head_dim = spec.head_dim](Index count, Index spare_head,
                                                                      Index k_heads, Index batch) {
    const Index tokens = std::max(count, (Index{1} << 17) / head_dim);
    Call call{.dtype = dtype, .batch = batch == 0 ? tokens : batch, .k_heads = k_heads};
    call.q_heads =
        declaration.layout == Layout::bsd ? 1 : (kVectors + tokens - 1) / tokens + spare_head;
    call.tokens = (std::max(tokens, kVectors / call.q_heads) + call.batch - 1) / call.batch;
    return call;
  };
  const auto batches = weightedOneOf<Index>(
      {{5, one_of({1})}, {3, between(2, 5)}, {2, one_of({0})}});  // 0: a row for each token.
  return rc::gen::apply(shaped, near_power_of_two(10, 12), between(0, 1),
                        either(70, one_of({1}), 0), batches);
}

/// A q that passes 2^31 elements by a sixteenth.
Call huge_shape(const Declaration& declaration, const Spec& spec, DType dtype) {
  constexpr Index kElements = (Index{1} << 31) + (Index{1} << 27);
  const Index heads = declaration.layout == Layout::bsd ? 1 : std::max(32768 / spec.head_dim, 1);
  return {.dtype = dtype,
          .tokens = kElements / (heads * spec.head_dim) + 35,
          .q_heads = heads,
          .k_heads = 1};
}

/// Whether some feature lets calls be larger than could be judged whole.
bool may_pass_tokens_over(const CaseRequest& request) {
  return !request.needs().contains(Invariant::every_token) && can_sample(request.declaration);
}

/// A k_heads of 0 stands for any divisor of q_heads.
Gen<Call> sizes(const CaseRequest& request, const Spec& spec, DType dtype) {
  const Declaration& d = request.declaration;
  const Call plain{.dtype = dtype};
  if (request.profile().gaussian_sample) {
    // Along a line of a grid, only the planes of one axis turn.
    const int angles = 12288 * (d.has_grid() ? spec.axis_count() : 1);
    return just(Call{.dtype = dtype, .tokens = std::max(angles / spec.planes(), 512)});
  }
  const std::vector<ModelShape> models = model_shapes(d, spec.head_dim);
  const int realistic = models.empty() ? 0 : realistic_share(request.scale);
  const auto model_heads = map(elementOf(models), [dtype](const ModelShape& model) {
    return Call{.dtype = dtype, .q_heads = model.q_heads, .k_heads = model.k_heads};
  });
  switch (request.scale) {
    case CaseScale::ordinary:
    case CaseScale::odd:
      return either(realistic, refined(model_heads, {decode_shapes}),
                    ordinary_shapes(d, spec, plain));
    case CaseScale::prefill:
      if (!may_pass_tokens_over(request)) return narrow_prefill_shapes(spec, dtype);
      return refined(either(realistic, model_heads, plain),
                     {[spec](const Call& call) { return prefill_shapes(spec, call); }});
    case CaseScale::long_rows:
      return long_row_shapes(spec, dtype, may_pass_tokens_over(request));
    case CaseScale::sweep:
      return just(sweep_shape(request, spec, dtype));
    case CaseScale::generation:
      return with(plain, &Call::batch, between(1, 2));
    case CaseScale::huge:
      if (may_pass_tokens_over(request)) return just(huge_shape(d, spec, dtype));
      break;
    case CaseScale::long_sequence:
      if (spec.head_dim <= kWidestLongHead || may_pass_tokens_over(request))
        return with(plain, &Call::tokens,
                    scaled(between(0, 1024), 1, 65538 + spec.head_dim / kWidestLongHead));
      break;
    case CaseScale::context:
    case CaseScale::long_context:
      return with(Call{.dtype = dtype, .k_heads = 1}, &Call::tokens,
                  scaled(near_power_of_two(9, 11), 1, 2));
    case CaseScale::big:
      break;
  }
  return big_shapes(d, spec, dtype);
}

Gen<Call> with_k_heads(const Declaration& declaration, Call call) {
  if (declaration.layout == Layout::bsd) call.q_heads = call.k_heads = 1;
  if (!declaration.takes_k()) call.k_heads = 0;
  if (!declaration.takes_k() || call.k_heads != 0) return just(call);
  std::vector<Index> divisors = index_range(1, call.q_heads + 1);
  std::erase_if(divisors, [&](Index divisor) { return call.q_heads % divisor != 0; });
  return with(call, &Call::k_heads, elementOf(divisors));
}

/// A row of consecutive positions must fit between the lowest and the highest, and the call within
/// the declared limits.
Call within_the_declaration(const CaseRequest& request, const Spec& spec, Call call) {
  const Declaration& d = request.declaration;
  const Index lowest =
      std::max(lowest_position(d, spec), kind_of(d).row_start(lowest_position(d, spec)));
  Index room = allowed_tokens(d, call.tokens);
  if (!has_position_ids(d))
    room = std::min(room,
                    (highest_position(d, spec) + 1 - lowest) / d.token_multiple * d.token_multiple);
  // A large call keeps its size in more rows, unless it is too large to judge whole.
  const bool is_large = request.scale == CaseScale::big ||
                        request.scale == CaseScale::long_sequence ||
                        request.scale == CaseScale::huge || request.profile().gaussian_sample;
  const bool is_judged_whole =
      !may_pass_tokens_over(request) || request.scale == CaseScale::big ||
      (request.scale == CaseScale::long_sequence && spec.head_dim <= kWidestLongHead);
  if (call.tokens > room && is_large && is_judged_whole)
    call.batch *= (call.tokens + room - 1) / room;
  if (call.tokens < room && is_large) call.batch = (call.batch * call.tokens + room - 1) / room;
  call.tokens = room;
  return within_limits(d, call);
}

}  // namespace

Gen<Spec> head_sizes(const CaseRequest& request) {
  auto any = mapcat(head_dims(request), [request](Index size) {
    return with_rotary_dim(request, static_cast<int>(size));
  });
  const std::vector<ModelShape> models = model_shapes(request.declaration);
  // A script's prefill is judged whole, so its head must be small.
  if (models.empty() ||
      (request.scale == CaseScale::prefill && offers(request.declaration, Ability::scripts)))
    return any;
  const auto realistic = mapcat(
      elementOf(models), [any, unrotated = request.profile().unrotated](const ModelShape& model) {
        return unrotated && model.rotary_dim == model.head_dim
                   ? any
                   : just(Spec{model.head_dim, model.rotary_dim});
      });
  return either(realistic_share(request.scale), realistic, any);
}

Gen<Call> shapes(const CaseRequest& request, const Spec& spec, DType dtype) {
  return refined(sizes(request, spec, dtype),
                 {[request](const Call& call) { return with_k_heads(request.declaration, call); },
                  [request, spec](const Call& call) {
                    const Call fitting = within_the_declaration(request, spec, call);
                    return request.scale == CaseScale::sweep
                               ? just(fitting)
                               : with_features(request, FeaturePart::shape, spec, fitting);
                  },
                  [&d = request.declaration, spec](Call call) {
                    fit_grid(d, spec, call);
                    return just(call);
                  }});
}

}  // namespace ropecheck::gens
