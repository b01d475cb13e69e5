#include "engine/file_route/verify.hpp"

#include <fmt/format.h>
#include "engine/diagnosis/diagnose.hpp"
#include "engine/file_route/pieces.hpp"
#include "engine/gate/verdict.hpp"
#include "harness/cases/inputs.hpp"
#include "reference/judge.hpp"

namespace ropecheck {
namespace {

/// Recordings up to this size are kept, as evidence for a cause.
constexpr Index kMostKeptElements = Index{1} << 14;
constexpr std::size_t kMostKept = 64;
/// A cause is sought in so much of a larger recording.
constexpr Index kMostDiagnosedElements = Index{1} << 19;

bool applies(const Property& property, const Case& c) {
  const Call& call = c.calls.front();
  if (property.profile.unrotated) return c.spec.rotary_dim < c.spec.head_dim;
  return !property.profile.gaussian_sample ||
         (size_of(call.dtype) == 2 && call.data.pattern == Pattern::gaussian);
}

/// The first heads, and then if need be the first tokens.
Recording beginning_of(const Recording& whole) {
  Recording part = whole;
  Call& call = part.c.calls.front();
  for (const Dimension dimension : {Dimension::heads, Dimension::tokens}) {
    const Index size = extent(part.x.shape(), dimension);
    const auto kept = index_range(
        0, std::clamp<Index>(size * kMostDiagnosedElements / part.x.shape().elements(), 1, size));
    part.x = take(part.x, dimension, kept);
    part.y = take(part.y, dimension, kept);
    if (dimension == Dimension::tokens) call = select(call, dimension, kept);
    call.q_heads = part.x.shape().heads;
  }
  give_values(call, part.x);
  return part;
}

class Verification {
 public:
  explicit Verification(const Declaration& declaration) : playback_(declaration) {
    for (const Property* property : all_properties()) {
      const char* unmet = property->profile.unrotated ? "every channel is rotated"
                                                      : "no call has 16-bit Gaussian data";
      results_.push_back({.name = std::string(property->name),
                          .reason = property->why_not(playback_.declaration()).value_or(unmet)});
    }
  }

  void add(Recording recording, Index index) {
    const Shape shape = recording.x.shape();
    if (!needs_pieces(shape) || recording.operands)
      return judge(std::move(recording), index, [](const std::string& text) { return text; });
    for_each_piece(recording, [&](Piece piece) {
      judge(
          std::move(piece.recording), index,
          [&](const std::string& text) { return piece.in_the_whole(text, shape); },
          piece.origin_note(shape));
    });
    largest_ += {.most_tokens = shape.tokens, .most_elements = shape.elements()};
  }

  Result finish() {
    for (PropertyResult& result : results_) {
      for (Finding& finding : result.findings) {
        finding.diagnosis = cause_of(finding);
        for (std::string* text : {&finding.diagnosis.cause, &finding.diagnosis.measured})
          *text += text->empty() ? "" : sources_.at(result.name).origin_note;
        // The values are in the user's file.
        finding.reproducer.failing.calls.front().data.values = {};
      }
    }
    Result result{.declaration = playback_.declaration(),
                  .precision = playback_.declaration().precision,

                  .properties = results_};
    if (blindness_ && !blindness_->empty())
      result.problems.push_back(fmt::format("no rotation shows in these files: {}", *blindness_));
    reach_verdict(result);
    result.total += largest_;
    return result;
  }

 private:
  struct Source {
    const Recording* recording = nullptr;
    std::string origin_note;
  };

  /// `located` rewrites a failure's text for the reader of the files.
  void judge(Recording recording, Index index,
             const std::function<std::string(const std::string&)>& located,
             const std::string& origin_note = "") {
    const Call& call = recording.c.calls.front();
    const std::string_view blindness =
        why_no_turn_shows(*lower(recording.c.spec, call.length()), recording.x, call.positions);
    if (!blindness_ || !blindness_->empty()) blindness_ = blindness;
    playback_.admit(recording.c);
    const Recording& added = playback_.recordings.emplace_back(std::move(recording));
    bool is_kept =
        added.x.shape().elements() <= kMostKeptElements && playback_.recordings.size() <= kMostKept;
    for (PropertyResult& result : results_) {
      const Property& property = find_property(result.name);
      if (property.why_not(playback_.declaration()) || !applies(property, added.c)) continue;
      const Outcome outcome = run_case(playback_, {}, property, added.c);
      result.reason.clear();
      result.coverage += outcome.coverage;
      if (!outcome.failure || !result.findings.empty()) continue;
      result.findings.push_back({.reproducer = {result.name, {}, {}, added.c, *outcome.failure},
                                 .case_index = index,
                                 .confirmed = true,
                                 .origin = added.file});
      result.findings.back().reproducer.failure.detail = located(outcome.failure->detail);
      sources_[result.name] = {&added, origin_note};
      is_kept = true;
    }
    if (!is_kept) playback_.recordings.pop_back();
  }

  Diagnosis cause_of(const Finding& finding) {
    const Property& property = find_property(finding.reproducer.property);
    const auto fails = [&](const Case& c) {
      return run_case(playback_, {}, property, c).failure.has_value();
    };
    Reproducer subject = finding.reproducer;
    const Recording& whole = *sources_.at(finding.reproducer.property).recording;
    const bool can_be_cut = !whole.operands && playback_.declaration().norm != NormKind::rms_token;
    if (whole.x.shape().elements() > kMostDiagnosedElements && can_be_cut &&
        !property.profile.gaussian_sample) {
      const Case& part = playback_.recordings.emplace_back(beginning_of(whole)).c;
      if (fails(part)) subject.failing = part;
    }
    Symptoms symptoms{.reproducer = subject, .confirmed = true};
    for (const Recording& other : playback_.recordings) {
      if (other.x.shape().elements() > kMostKeptElements || other.c == subject.failing) continue;
      symptoms.others.push_back(other.c);
      if (other.c.calls.front().data.pattern == Pattern::gaussian && fails(other.c))
        symptoms.original = other.c;
    }
    return diagnostician_.diagnose({playback_, playback_.declaration(), {}, property}, symptoms);
  }

  Playback playback_;
  Diagnostician diagnostician_;
  std::vector<PropertyResult> results_;
  std::map<std::string, Source> sources_;      ///< Of each property's finding.
  Coverage largest_;                           ///< Of the recordings that were cut up.
  std::optional<std::string_view> blindness_;  ///< Empty once some recording has shown a rotation.
};

}  // namespace

Result verify(const Declaration& declaration, Index count,
              const std::function<Recording(Index)>& load) {
  const auto start = std::chrono::steady_clock::now();
  Verification verification(declaration);
  for (Index index = 0; index < count; ++index) verification.add(load(index), index);
  Result result = verification.finish();
  result.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace ropecheck
