#include <cmath>

#include "properties/search/draw.hpp"
#include "properties/search/generators.hpp"

namespace ropecheck {
namespace {

using namespace draw;

constexpr Index kLargestHeadDim = 512;
/// A long sequence of wider heads is judged on sampled tokens.
constexpr Index kWidestLongHead = 32;

Index draw_head_dim(const Declaration& declaration, Scale scale) {
  if (!declaration.head_dims.empty()) return element_of(declaration.head_dims);
  if (scale == Scale::huge) return kLargestHeadDim;
  if (scale == Scale::long_sequence) return one_of({2, 8, 16, 32, 32, 64, 128});
  if (scale == Scale::big) return one_of({8, 16, 32, 64, 64, 80, 96, 128, 128});
  switch (between(0, 9)) {
    case 0:
    case 1:
      return 2 * between(1, 12);
    case 2:
    case 3:
      return std::min(near_power_of_two(2, 9, 2), kLargestHeadDim);
    case 4:
      return 2 * between(1, kLargestHeadDim / 2);
    case 5:
      return 8 * between(1, 32);
    default:  // Those of real models.
      return one_of({32, 64, 64, 64, 80, 96, 112, 128, 128, 128, 192, 256, 512});
  }
}

Index draw_rotary_dim(Index head_dim) {
  const Index planes = head_dim / 2;
  const Index chosen = one_of({planes / 2, planes / 4, planes * 3 / 4, planes - 1, 1, 16, 32,
                               between(1, planes), between(1, planes)});
  return 2 * std::clamp<Index>(chosen, 1, planes);
}

double draw_base() {
  if (percent(70))
    return one_of<double>({1e4, 1e4, 1e4, 5e5, 5e5, 1e6, 1e6, 1e7, 1.5e5, 100, 5e6, 8e6});
  // Mostly not an f32, as a base that was scaled at run time is not.
  const double fraction = static_cast<double>(between(0, 999'999)) / 1e6;
  return std::ldexp(1 + fraction, static_cast<int>(between(1, 27)));
}

Index draw_tokens() {
  switch (between(0, 9)) {
    case 0:
    case 1:
    case 2:
      return 1;
    case 3:
    case 4:
    case 5:
      return between(2, 9);
    case 6:
      return 1 + of_any_size(600);
    default:
      return near_power_of_two(2, 9);
  }
}

Index draw_heads() {
  if (percent(65)) return one_of({1, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, 8});
  return percent(50) ? near_power_of_two(3, 7) : one_of({12, 14, 20, 24, 28, 32, 40, 48, 71, 96});
}

Index draw_divisor(Index number) {
  std::vector<Index> divisors;
  for (Index d = 1; d <= number; ++d) {
    if (number % d == 0) divisors.push_back(d);
  }
  return element_of(divisors);
}

/// Keeps the size of one axis, and cuts down the others until the call is cheap enough.
void fit_within(Index elements, const Spec& spec, Call& call) {
  std::array sizes{&call.batch, &call.tokens, &call.q_heads};
  std::swap(sizes.back(), sizes.at(between(0, 2)));
  std::swap(sizes.front(), sizes.at(between(0, 1)));
  for (Index* size : sizes) {
    while (*size > 2 && call.shape(spec).elements() > elements) *size = (*size + 1) / 2;
  }
}

void draw_ordinary_shape(const Spec& spec, Call& call) {
  call.batch = percent(90) ? one_of({1, 1, 1, 2, 2, 2, 3, 4, 5}) : near_power_of_two(3, 6);
  call.tokens = draw_tokens();
  fit_within(weighted<Index>({{80, 1 << 11}, {17, 1 << 14}, {3, 1 << 17}}), spec, call);
  if (percent(3)) (percent(70) ? call.tokens : call.batch) = 0;
}

/// Thousands of tokens, as a prefill or as a wide batch of decodes.
void draw_big_shape(const Declaration& declaration, const Spec& spec, Call& call) {
  constexpr Index kVectors = 10240;
  const Index tokens = std::max<Index>(near_power_of_two(10, 12), (Index{1} << 17) / spec.head_dim);
  call.q_heads =
      declaration.layout == Layout::bsd ? 1 : (kVectors + tokens - 1) / tokens + between(0, 1);
  call.batch = weighted<Index>({{5, 1}, {3, between(2, 5)}, {2, tokens}});
  call.tokens = (std::max(tokens, kVectors / call.q_heads) + call.batch - 1) / call.batch;
}

/// Evenly spaced samples of a q that passes 2^31 elements by a sixteenth.
void draw_huge_shape(const Declaration& declaration, const Spec& spec, Call& call) {
  constexpr Index kElements = (Index{1} << 31) + (Index{1} << 27);
  call.q_heads = declaration.layout == Layout::bsd ? 1 : std::max(32768 / spec.head_dim, 1);
  call.tokens = 35;
  call.token_step = kElements / (call.q_heads * spec.head_dim) / (call.tokens - 1) + 1;
  call.token_step = std::min(call.token_step, Index{1} << 24);
}

}  // namespace

Spec draw_spec(const Declaration& declaration, const Aim& aim, Scale scale) {
  if (declaration.spec) return *declaration.spec;
  const Index head_dim = draw_head_dim(declaration, scale);
  const bool partial =
      declaration.partial && (head_dim % 2 != 0 || percent(aim.unrotated ? 85 : 30));
  return {static_cast<int>(head_dim),
          static_cast<int>(partial ? draw_rotary_dim(head_dim) : head_dim), draw_base(),
          element_of(declaration.pairings)};
}

void draw_shape(const Declaration& declaration, const Aim& aim, Scale scale, const Spec& spec,
                Call& call) {
  const bool can_sample = aim.huge && !declaration.cache;
  const bool one_head = declaration.layout == Layout::bsd;
  if (aim.gaussian_sample) {
    call.tokens = std::max(12288 / spec.planes(), 512);
  } else if (scale == Scale::ordinary) {
    call.q_heads = one_head ? 1 : draw_heads();
    draw_ordinary_shape(spec, call);
  } else if (scale == Scale::huge && can_sample) {
    draw_huge_shape(declaration, spec, call);
  } else if (scale == Scale::long_sequence && (spec.head_dim <= kWidestLongHead || can_sample)) {
    call.token_step = (spec.head_dim - 1) / kWidestLongHead + 1;
    call.tokens = (65536 + between(0, 1024)) / call.token_step + 2;
  } else {
    draw_big_shape(declaration, spec, call);
  }
  if (declaration.takes_k()) call.k_heads = scale == Scale::huge ? 1 : draw_divisor(call.q_heads);

  // A row of consecutive positions must fit between the lowest and the highest.
  if (declaration.cache || declaration.position_form == PositionForm::offsets) {
    const Index room =
        highest_position(declaration, spec) - (declaration.cache ? 0 : declaration.min_position);
    if (call.sent_tokens() <= room + 1) return;
    const Index tokens = std::min(call.tokens, room + 1);
    if (scale != Scale::ordinary) call.batch *= (call.tokens + tokens - 1) / tokens;
    call.tokens = tokens;
    call.token_step = 1;
  }
}

}  // namespace ropecheck
