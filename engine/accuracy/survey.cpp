#include "engine/accuracy/survey.hpp"

#include <fmt/core.h>

#include "engine/accuracy/derived.hpp"
#include "engine/accuracy/probes.hpp"
#include "engine/accuracy/sweep.hpp"
#include "engine/accuracy/whole_row.hpp"
#include "harness/cases/admission.hpp"
#include "harness/cases/limits.hpp"
#include "harness/cases/model_fit.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"
#include "properties/support/lone_rotation.hpp"

namespace ropecheck {
namespace {

constexpr Index kUsualContext = 131072;

Spec usual_spec(std::span<const NamedTarget> targets) {
  for (const NamedTarget& each : targets) {
    if (each.target->declaration().spec) return *each.target->declaration().spec;
  }
  Spec spec{128, 128};
  if (targets.empty()) return spec;
  const Declaration& first = targets.front().target->declaration();
  if (!first.head_dims.empty() && std::ranges::count(first.head_dims, spec.head_dim) == 0)
    spec.head_dim = spec.rotary_dim = first.head_dims.back();
  if (!first.nope.empty())
    std::tie(spec.rotary_dim, spec.window) =
        std::pair(spec.head_dim / 4 * 2, first.windows.front());
  if (first.axes.front() != Axes::single) share_planes_evenly(first, spec);
  for (const Pairing pairing : first.pairings) {
    spec.pairing = pairing;
    const auto refuses = [&](const NamedTarget& t) {
      return objection(t.target->declaration(), spec).has_value();
    };
    if (std::ranges::none_of(targets, refuses)) break;
  }
  return spec;
}

/// Lengthens the spec's context to the one that was asked for, where that changes no frequency.
LayerAccuracy with_context(const Layer& layer, std::optional<Index> asked) {
  const Spec& spec = layer.spec;
  const Index own = last_position(spec) + 1;
  const Index context =
      asked.value_or(spec.max_position_embeddings != 0 ? own : std::min(own, kUsualContext));
  LayerAccuracy result{layer, context};
  if (context <= own) return result;
  if (rule_of(spec.schedule.kind).depends_on_context || context > position_reach(spec) + 1) {
    throw InputError(fmt::format("--context is {}, and this model's {} is defined for {} positions",
                                 context, name(spec.schedule.kind), own));
  }
  result.layer.spec.max_position_embeddings = context;
  return result;
}

std::vector<DType> dtypes_for(const Declaration& declaration, const SurveyOptions& options) {
  std::vector<DType> dtypes;
  for (const DType dtype : kInputTypes) {
    if (std::ranges::count(declaration.dtypes, dtype) > 0 &&
        can_preserve(declaration, dtype, {Invariant::dtype}) &&
        (options.dtypes.empty() || std::ranges::count(options.dtypes, dtype) > 0))
      dtypes.push_back(dtype);
  }
  return dtypes;
}

void require_lone_rotations(const SentCall& probes) {
  for (const Product source : {Product::q, Product::k}) {
    if (const Objection reason = why_no_lone_rotation(probes, source))
      throw InputError(*reason + ", so no plane's error can be measured; `check` judges it");
  }
  if (probes.declaration.norm != NormKind::none && probes.declaration.layout == Layout::bsd)
    throw InputError("a sweep of a norm needs a layout with several heads");
}

/// The error of its norm, if it has one.
Steps steps_to_derive(const Declaration& d, const Spec& spec, DType dtype) {
  if (d.norm == NormKind::none) return {};
  const Call call = probe_call(d, dtype, {0});
  return steps_after_the_norm({d, spec, call}, d.norms == Norms::k ? Product::k : Product::q, {});
}

void require_sweepable(const NamedTarget& each, const Accuracy& accuracy,
                       const SurveyOptions& options) {
  const Declaration& declaration = each.target->declaration();
  try {
    if (declaration.position_form == PositionForm::implied) {
      if (const Objection reason = why_no_whole_row(declaration))
        throw InputError(*reason + "; `check` judges it");
    } else if (const Objection reason = kind_of(declaration).why_not(Ability::any_positions)) {
      throw InputError(*reason + "; report on the kernel inside it");
    }
    if (declaration.min_position > 0)
      throw InputError("a sweep starts at position 0, which is not declared");
    if (declaration.attends()) require_lone_rotations({declaration, {}, {}});
    if (dtypes_for(declaration, options).empty())
      throw InputError(options.dtypes.empty()
                           ? "its outputs are all of another type"
                           : "it declares none of the dtypes that were asked for");
    if (options.precision) parse_precision(*options.precision);
    for (const LayerAccuracy& layer : accuracy.layers) {
      const Call probes =
          probe_call(narrowed(declaration, layer.layer), dtypes_for(declaration, options).front(),
                     index_range(0, declaration.token_multiple));
      require_lone_rotations({declaration, layer.layer.spec, probes});
      if (const Objection found = limit_objection(declaration, probes))
        throw InputError("a sweep sends four heads for each token, and " + *found);
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", each.name, error.what()));
  }
}

void add_precisions(LayerAccuracy& layer, const SurveyOptions& options) {
  std::vector<Precision> precisions;
  for (const NamedPrecision& each : named_precisions()) precisions.push_back(each.precision);
  if (options.precision) precisions = {parse_precision(*options.precision)};
  const std::vector<DType> usual{DType::f32, DType::f16, DType::bf16};
  for (const Precision& precision : precisions) {
    for (const DType dtype : options.dtypes.empty() ? usual : options.dtypes) {
      layer.series.push_back(
          {to_string(precision), dtype, precision,
           derive(layer.layer.spec, layer.context, precision, dtype, {}, options.budget)});
    }
  }
}

void add_target(const NamedTarget& each, LayerAccuracy& layer, const SurveyOptions& options,
                Accuracy& accuracy) {
  const Declaration declaration = narrowed(each.target->declaration(), layer.layer);
  const Spec& spec = layer.layer.spec;
  const Index reach = std::min(layer.context, declaration.position_form == PositionForm::implied
                                                  ? longest_whole_row(declaration, spec)
                                                  : highest_position(declaration, spec) + 1);
  SweepOptions how{.length = reach - reach % declaration.token_multiple,
                   .budget = options.budget,
                   .seed = options.seed,
                   .conditions = {.timeout = options.timeout}};
  std::optional<Precision>& demanded = how.conditions.demands.precision;
  if (options.precision) demanded = parse_precision(*options.precision, declaration.precision);
  std::vector<std::string>& gaps = options.fails_over_budget ? accuracy.problems : accuracy.notes;
  if (how.length < layer.context) {
    gaps.push_back(fmt::format("{} can be sent only {} of the {} positions", each.name, how.length,
                               layer.context));
  }
  const std::vector<DType> dtypes = dtypes_for(declaration, options);
  for (const DType dtype : options.dtypes) {
    const std::string gap = fmt::format("{} does not declare {}", each.name, name(dtype));
    if (std::ranges::count(dtypes, dtype) + std::ranges::count(gaps, gap) == 0) gaps.push_back(gap);
  }
  for (const DType dtype : dtypes) {
    Series series{each.name, dtype, demanded.value_or(declaration.precision)};
    series.is_emulated = declaration.is_emulated();
    series.derived =
        derive(spec, layer.context, series.precision, dtype, declaration.delivery(dtype),
               options.budget, steps_to_derive(declaration, spec, dtype));
    how.dtype = dtype;
    how.on_progress = [&](Index done, Index total) { options.on_progress(series, done, total); };
    Swept swept = sweep(*each.target, declaration, how);
    if (swept.declined) {
      accuracy.problems.push_back(fmt::format("{} in {} declined the call at position {}: {}",
                                              each.name, name(dtype), swept.measured.length,
                                              *swept.declined));
    }
    series.measured = std::move(swept.measured);
    layer.series.push_back(std::move(series));
  }
}

Verdict verdict_of(const Accuracy& accuracy, bool fails_over_budget) {
  for (const LayerAccuracy& layer : accuracy.layers) {
    for (const Series& series : layer.series) {
      const Index length = series.measured ? series.measured->length : layer.context;
      if ((series.measured && series.measured->finding) ||
          (fails_over_budget && series.safe_context() < length))
        return Verdict::failed;
    }
  }
  return accuracy.problems.empty() ? Verdict::passed : Verdict::not_judged;
}

}  // namespace

Accuracy survey(std::span<const NamedTarget> targets, const SurveyOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Accuracy accuracy{.budget = options.budget, .seed = options.seed};
  const Model model = options.model.value_or(Model{.layers = {{"default", usual_spec(targets)}}});
  for (const Layer& layer : model.layers)
    accuracy.layers.push_back(with_context(layer, options.context));
  for (const std::string& line : model.assumed) accuracy.notes.push_back("assumed: " + line);
  std::ranges::copy(model.notes, std::back_inserter(accuracy.notes));
  for (const NamedTarget& each : targets) require_sweepable(each, accuracy, options);

  for (std::size_t i = 0; i < accuracy.layers.size(); ++i) {
    LayerAccuracy& layer = accuracy.layers[i];
    // The model's own spec, whose context is the trained one.
    layer.spectrum = spectrum_of(model.layers[i].spec, layer.context);
    if (targets.empty()) add_precisions(layer, options);
    for (const NamedTarget& each : targets) add_target(each, layer, options, accuracy);
  }
  accuracy.verdict = verdict_of(accuracy, options.fails_over_budget);
  accuracy.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return accuracy;
}

}  // namespace ropecheck
