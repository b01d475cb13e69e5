#include "properties/generators/generator.hpp"

#include <algorithm>

#include "harness/cases/derived_positions.hpp"
#include "harness/cases/inputs.hpp"
#include "harness/cases/limits.hpp"
#include "properties/generators/parts.hpp"

namespace ropecheck {

namespace gens {
namespace {

/// For a target that compiles, so many cases in a row share their geometry, in every property.
/// For one that is built once, they share their spec.
constexpr Index kCasesPerGeometry = 32;

/// All that a compiler might specialise on.
struct Geometry {
  Spec spec;
  Call call;
  Index chunk = 1;
  std::vector<Storage> views;  ///< Only for a target that compiles.
  std::optional<DType> table_dtype;
};

Gen<DType> dtypes(const CaseRequest& request) {
  std::vector<DType> all = request.declaration.dtypes;
  std::erase_if(
      all, [&](DType dtype) { return !can_preserve(request.declaration, dtype, request.needs()); });
  const int narrowest = size_of(std::ranges::min(all, {}, [](DType d) { return size_of(d); }));
  if (request.profile().gaussian_sample || request.scale == CaseScale::huge)
    std::erase_if(all, [&](DType dtype) { return size_of(dtype) > narrowest; });
  return elementOf(all);
}

Gen<Call> typed_shapes(const CaseRequest& request, const Spec& spec, DType dtype) {
  return refined(shapes(request, spec, dtype), {[=](const Call& call) {
                   return with_features(request, FeaturePart::types, spec, call);
                 }});
}

Gen<Geometry> geometries(const CaseRequest& request, const Gen<Spec>& drawn_specs) {
  const Declaration& d = request.declaration;
  return mapcat(
      rc::gen::pair(drawn_specs, dtypes(request)),
      [&d, request](const std::pair<Spec, DType>& drawn) {
        const Spec& spec = drawn.first;
        return mapcat(typed_shapes(request, spec, drawn.second), [&d, spec](const Call& call) {
          using TableType = std::optional<DType>;
          return construct<Geometry>(
              just(spec), just(call), scaled(of_any_size(call.tokens), 1, 1),
              d.compiles ? container<std::vector<Storage>>(2, viewed_storages(d))
                         : just(std::vector<Storage>{}),
              d.table_dtypes.size() > 1 ? rc::gen::cast<TableType>(elementOf(d.table_dtypes))
                                        : just(TableType{}));
        });
      });
}

Gen<Data> data_for(const Declaration& d, const CaseProfile& profile) {
  using enum Pattern;
  if (d.attends()) return construct<Data>(either(85, just(one_plane), gaussian), seeds());
  const auto patterns = weightedElement<Pattern>({{50, gaussian},
                                                  {5, unit},
                                                  {10, cancelling},
                                                  {10, wide},
                                                  {7, subnormal},
                                                  {7, largest},
                                                  {5, sparse},
                                                  {profile.unrotated ? 100 : 6, special}});
  const bool looks_at_sizes = d.norm != NormKind::none || d.scale_mode == ScaleMode::dynamic;
  return construct<Data>(profile.gaussian_sample
                             ? just(gaussian)
                             : either(looks_at_sizes ? 25 : 0, just(faint), patterns),
                         seeds());
}

/// The generators of all that may differ between cases of one geometry. Each holds a share in it.
class Contents : public std::enable_shared_from_this<Contents> {
 public:
  Contents(const CaseRequest& request, Geometry geometry)
      : request_(request),
        declaration_(request.declaration),
        profile_(request.profile()),
        geometry_(std::move(geometry)),
        data_(data_for(declaration_, profile_)) {}

  Gen<Case> cases() const {
    if (request_.scale == CaseScale::sweep) return swept();
    const auto first = mapcat(position_ranges(declaration_, spec(), geometry_.call),
                              bound(&Contents::cases_within));
    return refined(
        profile_.several_calls ? refined(first, {bound(&Contents::with_further_calls)}) : first,
        {bound(&Contents::adapted)});
  }

 private:
  /// A member as a function that keeps this object alive.
  template <class Result, class Argument>
  std::function<Result(Argument)> bound(Result (Contents::*member)(Argument) const) const {
    return std::bind_front(member, shared_from_this());
  }

  const Spec& spec() const { return geometry_.spec; }

  /// Each row goes on from the one before, on data that shows any wrong turn.
  Gen<Case> swept() const {
    Call call = geometry_.call;
    const Index first = swept_range(request_, spec()).lowest;
    const Index last_start = highest_position(declaration_, spec()) + 1 - call.tokens;
    for (Index row = 0; row < spec().axis_count() * call.batch; ++row) {
      const Index start = std::min(first + row % call.batch * call.tokens, last_start);
      for (Index token = 0; token < call.tokens; ++token) call.positions.push_back(start + token);
    }
    if (declaration_.has_grid()) call.positions = derived_positions(declaration_, call, {});
    return map(seeds(),
               [c = Case{.spec = spec(), .calls = {call}, .table_dtype = geometry_.table_dtype}](
                   std::uint64_t seed) {
                 Case seeded = c;
                 seeded.calls.front().data.seed = seed;
                 return seeded;
               });
  }

  Gen<Case> cases_within(PositionRange range) const {
    return mapcat(filled(geometry_.call, range),
                  [self = shared_from_this(), range](const Call& call) {
                    return self->with_parameters(call, range);
                  });
  }

  Gen<Case> with_parameters(const Call& call, PositionRange range) const {
    const auto focus = construct<std::array<Index, 4>>(
        of_any_size(std::ssize(call.boundaries()) - 1), of_any_size(call.tokens),
        of_any_size(call.q_heads + call.k_heads), of_any_size(spec().planes()));
    return build(
        just(Case{.spec = spec(),
                  .calls = {call},
                  .chunk = geometry_.chunk,
                  .table_dtype = geometry_.table_dtype}),
        set(&Case::shift, shifts_within(range, call)), set(&Case::focus, focus),
        set(&Case::invalid, profile_.invalid ? elementOf(recognisable_requests(declaration_))
                                             : just(Invalid::none)));
  }

  Gen<Storage> views() const {
    if (declaration_.compiles) return elementOf(geometry_.views);
    return lazy([&declaration = declaration_] { return viewed_storages(declaration); });
  }

  Gen<Storage> storages(const Call& call) const {
    auto dense = dense_storages(declaration_);
    if (profile_.views == 0) return dense;
    // Padding would make a call that is too large to judge whole larger still.
    auto any =
        preserves(call, {Invariant::every_token}) ? either(profile_.views, views(), dense) : dense;
    if (declaration_.compiles) return any;
    return mapcat(any, [&declaration = declaration_](const Storage& storage) {
      return perhaps_in_place(declaration, storage);
    });
  }

  /// Room for thousands of angles, at positions that f32 still tells apart.
  PositionRange sharp_range(const Call& call) const {
    const Index highest = highest_position(declaration_, spec());
    const Index lowest = std::max(lowest_position(declaration_, spec()),
                                  std::min<Index>(0, highest - call.whole_tokens()));
    return {lowest, std::min(highest, lowest + call.whole_tokens() + 4096)};
  }

  /// Gives a call that has its shape all the rest.
  Gen<Call> filled(const Call& shaped, PositionRange range) const {
    if (profile_.gaussian_sample) range = sharp_range(shaped);
    const auto positions = [&](bool consecutive) {
      return positions_for(declaration_, spec(), shaped, range, consecutive);
    };
    const auto calls =
        build(with_features(request_, FeaturePart::contents, spec(), shaped),
              set(&Call::positions, positions(profile_.consecutive || profile_.gaussian_sample)),
              set(&Call::second_positions,
                  profile_.two_positions ? positions(false) : just(std::vector<Index>{})),
              set(&Call::data, data_), set(&Call::storage, storages(shaped)));
    return map(calls, [](Call&& call) {
      // A feature may need a separate output.
      if (feature_malformation(call)) call.storage.in_place = false;
      return std::move(call);
    });
  }

  Gen<Call> filled_anywhere(const Call& shaped) const {
    return mapcat(position_ranges(declaration_, spec(), shaped),
                  [self = shared_from_this(), shaped](PositionRange range) {
                    return self->filled(shaped, range);
                  });
  }

  /// The same positions in another order, which a key made of their sum or their ends does not
  /// show.
  Call reordered(const Call& call, std::uint64_t key) const {
    const bool by_row = call.batch > 1 && (key % 3 == 0 || !has_position_ids(declaration_));
    const Dimension dimension = by_row ? Dimension::batch : Dimension::tokens;
    std::vector<Index> order = index_range(0, by_row ? call.batch : call.tokens);
    const Index ends = order.size() > 3 && key % 2 == 0 ? 1 : 0;
    std::reverse(order.begin() + ends, order.end() - ends);
    const Call other = at_positions(call, select(call, dimension, order).positions);
    return objection(declaration_, spec(), other) ? call : other;
  }

  /// Stale state shows when a call differs from an earlier one in just one respect.
  Gen<Call> variations_of(const Call& call) const {
    const CaseRequest ordinary{declaration_, request_.property, CaseScale::ordinary};
    const auto self = shared_from_this();
    const auto moved =
        mapcat(position_ranges(declaration_, spec(), call), [self, call](PositionRange range) {
          return positions_for(self->declaration_, self->spec(), call, range, false);
        });
    Call flipped = call;
    for (const Feature* feature : all_features()) {
      if (feature->info().flag) feature->mutate(declaration_, 0, flipped);
    }
    if (feature_malformation(flipped)) flipped = call;
    const auto reshaped = mapcat(
        either(30, dtypes(ordinary), call.dtype),
        [self, ordinary](DType dtype) { return typed_shapes(ordinary, self->spec(), dtype); });
    return weightedOneOf<Call>(
        {{1, with(call, &Call::data, data_)},
         {call.conversion || call.cache_dtype ? 0 : 1, with(call, &Call::dtype, dtypes(ordinary))},
         {1, with(call, &Call::positions, moved)},
         {1, map(seeds(), [self, call](std::uint64_t key) { return self->reordered(call, key); })},
         {call.conversion ? 0 : 1, with(flipped, &Call::storage, views())},
         {declaration_.compiles ? 0 : 1, refined(reshaped, {bound(&Contents::filled_anywhere)})}});
  }

  Gen<Case> with_a_variation(const Case& c) const {
    return mapcat(between(0, std::ssize(c.calls) - 1),
                  [self = shared_from_this(), c](Index source) {
                    const auto inserted = [c](Call&& call, Index place) {
                      Case longer = c;
                      longer.calls.insert(longer.calls.begin() + place, std::move(call));
                      return longer;
                    };
                    // Mostly next to its source, as a kernel may remember only its last call.
                    return rc::gen::apply(
                        inserted, self->variations_of(c.calls[source]),
                        either(70, between(source, source + 1), between(0, std::ssize(c.calls))));
                  });
  }

  /// The first call again and again, each time one position further on.
  Case as_generation(Case c) const {
    Call call = c.calls.front();
    while (std::ssize(c.calls) < kGenerationSteps) {
      const Call next = at_positions(call, shifted(call.positions, 1));
      if (!objection(declaration_, spec(), next)) call = next;
      ++call.data.seed;
      c.calls.push_back(call);
    }
    return c;
  }

  Gen<Case> with_further_calls(const Case& c) const {
    if (request_.scale == CaseScale::generation) return just(as_generation(c));
    return mapcat(between(0, request_.scale == CaseScale::ordinary ? 3 : 1),
                  [c, step = bound(&Contents::with_a_variation)](Index count) {
                    return refined(just(c), std::vector(count, step));
                  });
  }

  Gen<Case> adapted(const Case& c) const {
    return kind_of(declaration_)
        .adapt({declaration_, profile_.script, request_.scale, data_,
                either(40, views(), dense_storages(declaration_))},
               c);
  }

  CaseRequest request_;
  const Declaration& declaration_;
  const CaseProfile& profile_;
  Geometry geometry_;
  Gen<Data> data_;
};

CaseRequest request_for(const Declaration& declaration, const Property& property, CaseScale scale,
                        Index index) {
  const bool is_odd = scale == CaseScale::odd;
  return {declaration, property, is_odd ? CaseScale::ordinary : scale, is_odd,
          index / kStretch % kSweepParts};
}

Gen<Case> cases_of(const CaseRequest& request, Geometry geometry) {
  return std::make_shared<Contents>(request, std::move(geometry))->cases();
}

}  // namespace

Gen<Call> with_features(const CaseRequest& request, FeaturePart part, const Spec& spec,
                        const Call& call) {
  Gen<Call> drawn = just(call);
  for (const Feature* feature : all_features()) {
    const FeatureInfo& info = feature->info();
    if (info.part != part || info.breaks.overlaps(request.needs()) ||
        !feature->is_declared(request.declaration))
      continue;
    drawn = refined(drawn, {[=](const Call& before) {
                      // A feature yields to a limit, and to an earlier one that it does not go
                      // with.
                      return map(feature->draw({request.declaration, spec, request.scale, before,
                                                request.profile().gaussian_sample}),
                                 [before, &d = request.declaration](const Call& after) {
                                   return feature_malformation(after) || limit_objection(d, after)
                                              ? before
                                              : after;
                                 });
                    }});
  }
  return drawn;
}

}  // namespace gens

rc::Gen<Case> cases_for(const Declaration& declaration, const Property& property, CaseScale scale) {
  const gens::CaseRequest request = gens::request_for(declaration, property, scale, 0);
  const auto cases = gens::mapcat(
      gens::geometries(request, gens::specs(request)),
      [request](gens::Geometry geometry) { return gens::cases_of(request, std::move(geometry)); });
  return [cases](const rc::Random& random, int size) {
    return rc::shrinkable::just(cases(random, size).value());
  };
}

Case generate_case(const Declaration& declaration, const Property& property, std::uint64_t seed,
                   Index index, CaseScale scale) {
  using namespace gens;
  // By name, so that a new property leaves the others' cases as they were.
  std::uint64_t stream = 0;
  for (const char letter : property.name) stream = mix(stream, letter);
  const auto number = static_cast<std::uint64_t>(index);
  const CaseRequest request = request_for(declaration, property, scale, index);
  const std::uint64_t group = scale == CaseScale::sweep ? 0 : number / kCasesPerGeometry;
  const auto geometry_key = declaration.compiles ? rc::Random::Key{seed, 0, group, 1}
                                                 : rc::Random::Key{seed, stream, number, 1};
  const auto drawn_specs = declaration.built_once
                               ? just(sample(specs(request), {seed, stream, group, 2}))
                               : specs(request);
  Case c = sample(cases_of(request, sample(geometries(request, drawn_specs), geometry_key)),
                  {seed, stream, number, 0});
  Objection found = malformation(c);
  if (!found) found = objection(declaration, c);
  if (found) throw std::logic_error("a case outside the declaration was generated: " + *found);
  return c;
}

}  // namespace ropecheck
