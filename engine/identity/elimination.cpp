#include "engine/identity/elimination.hpp"

#include <algorithm>
#include <cmath>

#include "engine/diagnosis/fused/transcript.hpp"
#include "engine/diagnosis/observation.hpp"
#include "properties/generators/generator.hpp"

namespace ropecheck {
namespace {

constexpr Index kCasesTranscribed = 48;
constexpr Index kMostTranscribedElements = Index{1} << 19;
/// Far enough for bases to differ, and near enough for any precision to resolve.
constexpr Index kFarthestTranscribed = 2048;

std::vector<Transcript> answers_to(Target& target, const Conditions& conditions,
                                   const Spec& asked) {
  Declaration d = target.declaration();
  d.spec = asked;
  d.min_position = std::clamp<Index>(0, d.min_position, d.max_position - 1);
  d.max_position = std::min(d.max_position, d.min_position + kFarthestTranscribed);
  std::vector<Transcript> answers;
  Index room = kMostTranscribedElements;
  for (Index i = 0; i < kCasesTranscribed && room > 0; ++i) {
    const Case c = generate_case(d, find_property("reference"), 0, i, CaseScale::ordinary);
    if (c.calls.front().sent_elements(asked) > kMostTranscribedElements / 16) continue;
    std::ranges::move(transcribe(target, conditions, sender(), c, room),
                      std::back_inserter(answers));
  }
  return answers;
}

/// What was asked for comes first, and then what differs from it in the commonest ways.
std::vector<Spec> usual_variations(const Spec& asked) {
  std::vector<Spec> specs{asked};
  const auto vary = [&](auto member, const auto& values) {
    for (const Spec& earlier : std::vector(specs)) {
      for (const auto& value : values) {
        Spec spec = earlier;
        spec.*member = value;
        if (std::ranges::count(specs, spec) == 0) specs.push_back(spec);
      }
    }
  };
  vary(&Spec::pairing, std::array{Pairing::half, Pairing::interleaved});
  vary(&Spec::sign, all_values<Sign>());
  if (asked.rotary_dim < asked.head_dim) vary(&Spec::window, all_values<Window>());
  vary(&Spec::rotary_dim, std::array{asked.head_dim / 2 * 2});
  vary(&Spec::schedule, std::array{Schedule{}});
  vary(&Spec::base, std::array{1e4, 1e5, 5e5, 1e6, 5e6, 1e7});
  return specs;
}

}  // namespace

Measurement measure_by_elimination(Target& target, const Conditions& conditions,
                                   const Spec& asked) {
  const std::vector<Transcript> answers = answers_to(target, conditions, asked);
  const Precision loose = parse_precision("framework,flush=true,norm=narrow");
  const auto gives_the_answers = [&](const Spec& spec) {
    Coverage coverage;
    return std::ranges::none_of(answers, [&](const Transcript& each) {
      return find_misfit(
                 each, [&](Account& a, std::size_t) { a.spec = spec; }, loose, coverage)
          .has_value();
    });
  };
  const std::vector<Spec> specs = usual_variations(asked);
  const auto found = std::ranges::find_if(specs, gives_the_answers);
  if (found == specs.end())
    throw Unmeasurable{
        "its results hide the rotation, and none of the usual conventions gives them"};
  Spec opposite = *found;
  opposite.sign = found->sign == Sign::forward ? Sign::reversed : Sign::forward;
  if (gives_the_answers(opposite)) throw Unmeasurable{"it gave no result that shows a rotation"};

  const auto form = lower(*found);
  Measurement m{.asked = asked, .spec = *found, .gain = static_cast<double>(form->gain)};
  for (const Plane& plane : form->planes) m.frequencies.push_back(std::fabs(plane.frequency));
  m.is_by_elimination = true;
  return m;
}

}  // namespace ropecheck
