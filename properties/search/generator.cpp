#include "properties/search/generator.hpp"

#include <mutex>

#include "properties/core/inputs.hpp"
#include "properties/search/draw.hpp"
#include "properties/search/generators.hpp"

namespace ropecheck {
namespace {

using namespace draw;

class CaseDrawer {
 public:
  CaseDrawer(const Declaration& declaration, const Aim& aim, Scale scale)
      : declaration_(declaration), aim_(aim), scale_(scale) {}

  Case draw() {
    c_.spec = draw_spec(declaration_, aim_, scale_);
    Call call{.dtype = draw_dtype()};
    draw_shape(declaration_, aim_, scale_, c_.spec, call);
    range_ = draw_position_range(declaration_, c_.spec, call);
    draw_contents(call);
    c_.calls = {call};
    c_.shift = draw_shift(call, range_);
    c_.chunk = 1 + of_any_size(call.tokens);
    c_.focus = {of_any_size(call.batch), of_any_size(call.tokens),
                of_any_size(call.q_heads + call.k_heads), of_any_size(c_.spec.planes())};

    const bool shifts = aim_.cache_shifts && declaration_.shifts && percent(70);
    if (declaration_.cache && (aim_.cache_script || shifts)) draw_cache_script(shifts);
    if (aim_.several_calls) draw_further_calls();
    if (aim_.invalid) draw_invalid();
    return c_;
  }

 private:
  DType draw_dtype() const {
    std::vector<DType> dtypes = declaration_.dtypes;
    const int narrowest = size_of(std::ranges::min(dtypes, {}, [](DType d) { return size_of(d); }));
    if (aim_.gaussian_sample || scale_ == Scale::huge) {
      std::erase_if(dtypes, [&](DType dtype) { return size_of(dtype) > narrowest; });
    }
    return element_of(dtypes);
  }

  Data draw_data() const {
    using enum Pattern;
    if (aim_.gaussian_sample) return {gaussian, seed()};
    return {weighted<Pattern>({{50, gaussian},
                               {5, unit},
                               {10, cancelling},
                               {10, wide},
                               {7, subnormal},
                               {7, largest},
                               {5, sparse},
                               {aim_.unrotated ? 100 : 6, special}}),
            seed()};
  }

  void draw_contents(Call& call) const {
    const PositionRange range = aim_.gaussian_sample ? sharp_range(call) : range_;
    call.positions =
        draw_positions(declaration_, call, range, aim_.consecutive || aim_.gaussian_sample);
    if (aim_.two_positions)
      call.second_positions = draw_positions(declaration_, call, range, false);
    call.data = draw_data();
    call.storage = draw_storage(declaration_, scale_ != Scale::huge && percent(aim_.views));
    call.inverse = declaration_.inverse && percent(aim_.inverse);
  }

  /// Room for thousands of angles, at positions that f32 still tells apart.
  PositionRange sharp_range(const Call& call) const {
    const Index highest = highest_position(declaration_, c_.spec);
    const Index lowest =
        std::max(declaration_.min_position, std::min<Index>(0, highest - call.tokens));
    return {lowest, std::min(highest, lowest + call.tokens + 4096)};
  }

  /// Stale state shows when a call differs from an earlier one in just one respect.
  void draw_further_calls() {
    for (Index more = between(0, scale_ == Scale::ordinary ? 3 : 1); more > 0; --more) {
      Call call = element_of(c_.calls);
      switch (between(0, 4)) {
        case 0:
          call.data = draw_data();
          break;
        case 1:
          call.dtype = draw_dtype();
          break;
        case 2:
          range_ = draw_position_range(declaration_, c_.spec, call);
          call.positions = draw_positions(declaration_, call, range_, false);
          break;
        case 3:
          call.inverse = declaration_.inverse && !call.inverse;
          call.storage = draw_storage(declaration_, true);
          break;
        default:
          call = {.dtype = percent(70) ? call.dtype : draw_dtype()};
          draw_shape(declaration_, aim_, Scale::ordinary, c_.spec, call);
          range_ = draw_position_range(declaration_, c_.spec, call);
          draw_contents(call);
      }
      c_.calls.insert(c_.calls.begin() + between(0, std::ssize(c_.calls)), call);
    }
  }

  /// A prefill, then decode steps and chunks, some after a truncation or a shift.
  void draw_cache_script(bool shifts) {
    Call append = at_positions(c_.calls.front(), {});
    append.operation = Operation::append;
    c_.calls = {append};
    Index length = append.tokens;
    Index room = highest_position(declaration_, c_.spec) + 1 - length;
    for (Index steps = between(1, scale_ == Scale::ordinary ? 5 : 2); steps > 0 && room > 0;
         --steps) {
      Call removal{.dtype = append.dtype};
      if (shifts && length > 0 && percent(60)) {
        removal.operation = Operation::shift;
        removal.count = 1 + of_any_size(length - 1);
        removal.keep = of_any_size(length - removal.count);
        length -= removal.count;
      } else if (declaration_.truncates && percent(20)) {
        removal.operation = Operation::truncate;
        removal.keep = length = length - of_any_size(length);
      }
      if (!removal.carries_data()) c_.calls.push_back(removal);
      append.tokens = std::min(percent(65) ? 1 : between(2, 9), room);
      append.data = draw_data();
      c_.calls.push_back(append);
      length += append.tokens;
      room -= append.tokens;
    }
  }

  void draw_invalid() {
    const bool looks_up = indexes_by_position(declaration_.angles) && !declaration_.cache;
    c_.invalid = static_cast<Invalid>(between(1, looks_up ? 4 : 2));
  }

  const Declaration& declaration_;
  const Aim& aim_;
  Scale scale_;
  Case c_;
  PositionRange range_{};
};

}  // namespace

Case generate_case(const Declaration& declaration, const Property& property, std::uint64_t seed,
                   Index index, Scale scale) {
  // By name, so that a new property leaves the others' cases as they were.
  std::uint64_t stream = 0;
  for (const char letter : property.name) stream = mix(stream, letter);

  static std::mutex rapidcheck_is_not_thread_safe;
  const std::lock_guard lock(rapidcheck_is_not_thread_safe);
  const auto cases =
      rc::gen::exec([&] { return CaseDrawer(declaration, property.aim, scale).draw(); });
  const rc::Random random(rc::Random::Key{seed, stream, static_cast<std::uint64_t>(index), 0});
  Case c = cases(random, rc::kNominalSize).value();

  Objection found = malformation(c);
  if (!found) found = objection(declaration, c);
  if (found) throw std::logic_error("a case outside the declaration was generated: " + *found);
  return c;
}

}  // namespace ropecheck
