// That the kernel is right for another spec: one that differs in a field, or that it met earlier.
#include <fmt/format.h>

#include "engine/diagnosis/fitting.hpp"
#include "engine/diagnosis/hypothesis.hpp"

namespace ropecheck {
namespace {

void add_arrangements(const Interpretation& subject, Hypotheses& all) {
  const Spec& asked = subject.spec;
  for (const Pairing pairing : all_values<Pairing>()) {
    all.push_back(
        as_if(fmt::format("pairs are {}, declared {}", name(pairing), name(asked.pairing)),
              [=](Interpretation& r) { r.spec.pairing = pairing; }));
  }
  all.push_back(as_if("half and interleaved pairs are exchanged", [](Interpretation& r) {
    r.spec.pairing = rule_of(r.spec.pairing).counterpart;
  }));
  for (const Flag& flag : all_flags()) {
    all.push_back(
        as_if(fmt::format("the {} flag is ignored", flag.name), [flag](Interpretation& r) {
          Call without = r.seen.call;
          without.*flag.member = false;
          r.follow(without);
        }));
  }
  all.push_back(
      as_if("it turns backward, but reads and writes the channel orders of a forward call",
            [](Interpretation& r) {
              if (r.keeps(Invariant::direction)) return;
              r.follow(preserving({Invariant::direction}, r.seen.call));
              for (Index& position : r.positions) position = -position;
            }));
  all.push_back(as_if("the rotation goes the wrong way", [](Interpretation& r) {
    r.spec.sign = r.spec.sign == Sign::forward ? Sign::reversed : Sign::forward;
  }));
  all.push_back(as_if("the reversed sign is ignored",
                      [](Interpretation& r) { r.spec.sign = Sign::forward; }));
  all.push_back(as_if("the first channels are rotated, not the last",
                      [](Interpretation& r) { r.spec.window = Window::front; }));
  all.push_back(as_if("the last channels are rotated, not the first",
                      [](Interpretation& r) { r.spec.window = Window::tail; }));
  all.push_back(as_if("the whole head is rotated, whatever rotary_dim is",
                      [](Interpretation& r) { r.spec.rotary_dim = r.spec.head_dim; }));
  for (Interpretation r = subject;
       (r.spec.rotary_dim = r.spec.rotary_dim % asked.head_dim + 2) != asked.rotary_dim &&
       asked.head_dim <= 128 && asked.head_dim % 2 == 0;) {
    if (r.spec.axis_count() > 1 || !r.spec.schedule.long_factor.empty() ||
        r.spec.schedule.is_scaled() || !r.fits())
      continue;
    for (const IndexMap& map :
         maps_through(std::array{Pair<Index>{asked.rotary_dim, r.spec.rotary_dim}})) {
      all.push_back(
          as_if("rotary_dim is taken to be " + map.text("rotary_dim"), [=](Interpretation& each) {
            each.spec.rotary_dim =
                std::clamp<int>(static_cast<int>(map.apply(each.spec.rotary_dim, 0)), 2,
                                each.spec.head_dim) /
                2 * 2;
          }));
    }
  }
  for (const Axes axes : all_values<Axes>()) {
    const char* meaning = asked.axes == Axes::split && axes == Axes::chunked
                              ? ": the frequencies do not start again from 1 on each axis"
                              : "";
    all.push_back(
        as_if(fmt::format("the axes are {}, declared {}{}", name(axes), name(asked.axes), meaning),
              [=](Interpretation& r) {
                Spec other = r.spec;
                if (rule_of(axes).has_sections() && !other.sections.empty()) {
                  other.axes = axes;
                } else {
                  share_planes(other, axes, axis_map(r.spec), r.spec.axis_count());
                }
                if (other.axis_count() == r.spec.axis_count()) r.spec = other;
              }));
  }
}

Marks by_each_rows_length(Interpretation r) {
  const Shape shape = r.x.shape();
  Marks all;
  for (Index row = 0; row < shape.batch; ++row) {
    r.length = select(r.seen.call, Dimension::batch, std::array{row}).length() + r.seen.stored;
    const Marks marks = r.marks();
    const Index each = shape.elements() / shape.batch;
    all.insert(all.end(), marks.begin() + row * each, marks.begin() + (row + 1) * each);
  }
  return all;
}

void add_lengths(Hypotheses& all) {
  const auto add = [&](const char* cause, Index (*length)(const Observation&)) {
    all.push_back(as_if(cause, [=](Interpretation& r) { r.length = length(r.seen); }));
  };
  using O = const Observation&;
  add("the length of a call is counted one too high", [](O o) { return o.length() + 1; });
  add("the length of a call is counted one too low", [](O o) { return o.length() - 1; });
  add("every call is taken to be short", [](O) { return Index{0}; });
  add("every call is taken to be long",
      [](O o) { return std::max(o.length(), last_position(o.spec)); });
  add("short calls are taken to be long, and long ones short",
      [](O o) { return o.settled == settled_length(o.spec, 0) ? last_position(o.spec) : 0; });
  add("the length is the number of tokens, not the largest position + 1",
      [](O o) { return o.call.sent_tokens(); });
  add("the length is the last position + 1, not the largest + 1",
      [](O o) { return o.positions.back() + 1; });
  add("the length is row 0's, not the longest row's", [](O o) {
    return o.stored + select(o.call, Dimension::batch, std::array{Index{0}}).length();
  });
  add("the longest length so far is kept for later calls", [](O o) {
    Index longest = 0;
    for (const auto* call = &o; call != nullptr; call = call->previous)
      longest = std::max(longest, call->length());
    return longest;
  });
  add("the length of the first call is kept for later ones",
      [](O o) { return transcript_of(o).calls.front().length(); });
  all.push_back({"each row goes by its own length, not the call's", by_each_rows_length});
}

/// That a number among the parameters is taken for another, which the schedule has too.
template <class Number>
void add_slips(std::string_view key, Number Schedule::*member, const auto& add) {
  const auto add_slip = [&](std::string_view words, auto value_in) {
    add(fmt::format("{} is taken to be {}", key, words), [=](Interpretation& r) {
      r.spec.schedule.*member = static_cast<Number>(value_in(r.spec.schedule));
      r.length = r.seen.length();
    });
  };
  using S = const Schedule&;
  add_slip("factor times as large", [=](S s) { return s.*member * s.factor; });
  add_slip("factor times as small", [=](S s) { return s.*member / s.factor; });
  add_slip("twice as large", [=](S s) { return s.*member * 2; });
  add_slip("half as large", [=](S s) { return s.*member / 2; });
  visit_parameters([&]<class Other>(std::string_view other_key, Other Schedule::*other) {
    if constexpr (std::is_same_v<Other, Number>) {
      if (other == member) return;
      add(fmt::format("{} and {} are exchanged", key, other_key), [=](Interpretation& r) {
        if (takes(r.spec.schedule.kind, other_key))
          std::swap(r.spec.schedule.*member, r.spec.schedule.*other);
      });
    }
  });
}

void add_schedules(const Spec& asked, Hypotheses& all) {
  const ScheduleKind kind = asked.schedule.kind;
  const auto add = [&](std::string cause, const std::function<void(Interpretation&)>& change) {
    all.push_back(as_if(std::move(cause), [=](Interpretation& r) {
      if (r.spec.schedule.family() == family_of(kind)) change(r);
    }));
  };
  add(fmt::format("the {} schedule is ignored", name(family_of(kind))),
      [](Interpretation& r) { r.spec.schedule = {}; });
  add("the planes that should stand still turn", [](Interpretation& r) {
    if (takes(r.spec.schedule.kind, "moving_planes"))
      r.spec.schedule.moving_planes = r.spec.planes();
  });
  all.push_back(
      as_if("every schedule is ignored", [](Interpretation& r) { r.spec.schedule = {}; }));
  visit_parameters([&](std::string_view key, auto member) {
    if (takes(kind, key))
      add(fmt::format("{} is ignored", key),
          [member](Interpretation& r) { r.spec.schedule.*member = Schedule{}.*member; });
  });
  add("max_position_embeddings is used in place of the original one", [](Interpretation& r) {
    if (takes(r.spec.schedule.kind, kOriginalLength))
      r.spec.schedule.original_max_position_embeddings =
          std::max(r.spec.max_position_embeddings, Index{1}) > 1
              ? r.spec.max_position_embeddings
              : r.seen.declaration->max_position + 1;
    r.length = r.seen.length();
  });
  if (depends_on_length(kind)) add_lengths(all);
  visit_parameters([&]<class T>(std::string_view key, T Schedule::*member) {
    if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
      if (takes(kind, key)) add_slips(key, member, add);
  });
  for (const ScheduleKind variant : all_values<ScheduleKind>()) {
    if (family_of(variant) != family_of(kind) || variant == kind) continue;
    add(fmt::format("it computes {}, not {}: {}", name(variant), name(kind),
                    rule_of(variant).summary),
        [variant](Interpretation& r) {
          r.spec.schedule = with_kind(r.spec.schedule, variant);
          r.length = 0;
          for (const Call& call : transcript_of(r.seen).calls)
            r.length = length_after(r.spec, r.length, call.length() + r.seen.stored);
        });
  }
}

}  // namespace

void add_measured_spec(const Measurement& measured, Hypotheses& all) {
  const Spec& asked = measured.asked;
  const Spec& seen = measured.spec;
  std::vector<std::string> texts;
  std::vector<std::function<void(Interpretation&)>> changes;
  const auto add = [&]<class Field>(Field Spec::*field, const std::string& text) {
    if (seen.*field == asked.*field) return;
    texts.push_back(text);
    changes.emplace_back(
        [field, value = seen.*field](Interpretation& r) { r.spec.*field = value; });
  };
  add(&Spec::pairing,
      fmt::format("pairs are {}, declared {}", name(seen.pairing), name(asked.pairing)));
  add(&Spec::sign, "the rotation goes the wrong way");
  add(&Spec::sections, fmt::format("sections are always {}", fmt::join(seen.sections, ", ")));
  add(&Spec::widths, fmt::format("widths are always {}", fmt::join(seen.widths, ", ")));
  add(&Spec::base, fmt::format("base is {}", seen.base));
  if (measured.offset != 0) {
    texts.push_back(fmt::format("tokens are rotated as if at position {:+}", measured.offset));
    changes.emplace_back(
        [by = measured.offset](Interpretation& r) { r.positions = shifted(r.positions, by); });
  }
  all.push_back(as_if(fmt::format("{}", fmt::join(texts, "; ")), [=](Interpretation& r) {
    for (const auto& change : changes) change(r);
    if (r.spec.axis_count() != r.seen.spec.axis_count()) r.spec = r.seen.spec;
  }));
}

void add_spec_rules(const Interpretation& subject, std::span<const Case> earlier, Hypotheses& all) {
  for (const Case& c : earlier) {
    const Spec& stale = c.spec;
    all.push_back(as_if(fmt::format("it keeps the base of {} from an earlier case", stale.base),
                        [stale](Interpretation& r) { r.spec.base = stale.base; }));
    all.back().key = "it keeps the base";
    all.push_back(as_if("it keeps the frequencies of an earlier case", [stale](Interpretation& r) {
      if (r.spec.rotary_dim == stale.rotary_dim)
        std::tie(r.spec.base, r.spec.schedule) = std::tie(stale.base, stale.schedule);
    }));
  }
  add_arrangements(subject, all);
  if (subject.delivery.form == AngleForm::spec && subject.spec.schedule.is_scaled())
    add_schedules(subject.spec, all);
}

}  // namespace ropecheck
