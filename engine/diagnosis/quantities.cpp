// What a kernel may go by: the traits and sizes of a call, and the place of an element in it.
#include <fmt/core.h>

#include "engine/diagnosis/domain.hpp"
#include "harness/features/paging.hpp"

namespace ropecheck {
namespace {

using Tests = std::vector<ValueTest>;
using Values = std::span<const Coordinate>;

/// `labels` has the words for each value. One without words is no criterion.
Quantity one_of(Scale scale, std::vector<std::string> labels,
                std::function<Index(const Spot&)> of) {
  return {scale, [of = std::move(of)](const Spot& spot) { return Coordinate(of(spot), 0); },
          [labels = std::move(labels)](Values values) {
            const Coordinate own = values.front();
            if (labels.at(own.first).empty()) return Tests{};
            return Tests{{labels.at(own.first), [=](Coordinate value) { return value == own; }}};
          }};
}

Quantity whether(std::string yes, std::string no, std::function<bool(const Observation&)> holds) {
  return one_of(Scale::call, {std::move(no), std::move(yes)},
                [holds = std::move(holds)](const Spot& spot) { return holds(spot.seen); });
}

template <class Of>
Quantity named(Scale scale, const char* pattern, Of of) {
  std::vector<std::string> labels;
  for (const auto value : all_values<std::invoke_result_t<Of, const Observation&>>())
    labels.push_back(fmt::format(fmt::runtime(pattern), name(value)));
  Quantity quantity =
      one_of(scale, labels, [of](const Spot& spot) { return static_cast<Index>(of(spot.seen)); });
  quantity.picks_a_path = true;
  return quantity;
}

/// `pattern` has a place for words such as "3 or more".
Quantity number(Scale scale, std::string pattern, std::function<Index(const Spot&)> of) {
  const auto tests = [pattern = std::move(pattern)](Values values) {
    const Index least = values.front().first;
    const Index most = values.back().first;
    Tests all;
    const auto add = [&](const std::string& words, auto holds) {
      all.push_back({fmt::format(fmt::runtime(pattern), words),
                     [=](Coordinate v) { return holds(v.first); }});
    };
    add(std::to_string(least), [=](Index v) { return v == least; });
    add(fmt::format("{} or more", least), [=](Index v) { return v >= least; });
    add(fmt::format("{} or less", most), [=](Index v) { return v <= most; });
    add("not a power of two", [](Index v) { return (v & (v - 1)) != 0; });
    for (const Index width : {2, 4, 8, 16, 32, 64, 128, 256, 3}) {
      const Index rest = least % width;
      add(fmt::format("not a multiple of {}", width), [=](Index v) { return v % width != 0; });
      add(fmt::format("{}a multiple of {}", rest == 0 ? "" : fmt::format("{} more than ", rest),
                      width),
          [=](Index v) { return v % width == rest; });
      add(fmt::format("above {0} and not a multiple of {0}", width),
          [=](Index v) { return v > width && v % width != 0; });
    }
    return all;
  };
  return {scale, [of = std::move(of)](const Spot& spot) { return Coordinate(of(spot), 0); }, tests};
}

Quantity size(const std::string& noun, Index (*of)(const Observation&)) {
  return number(Scale::call, noun + " is {}", [of](const Spot& spot) { return of(spot.seen); });
}

/// A loop over heads runs for q and for k, and either may be the one that goes wrong.
Quantity either_head_count() {
  const auto tests = [](Values values) {
    Tests all;
    for (const bool of_k : {false, true}) {
      const Coordinate own{of_k ? values.front().second : values.front().first, 0};
      for (const ValueTest& test :
           number(Scale::call, "the number of q or of k heads is {}", {}).tests({&own, 1}))
        all.push_back(
            {test.text, [=](Coordinate v) {
               return test.holds({v.first, 0}) || (v.second > 0 && test.holds({v.second, 0}));
             }});
    }
    return all;
  };
  return {Scale::call,
          [](const Spot& s) { return Coordinate(s.seen.call.q_heads, s.seen.call.k_heads); },
          tests};
}

/// An index, with the number of them. A negative one is none.
Quantity place(Scale scale, std::string noun, Coordinate (*of)(const Spot&)) {
  const auto tests = [noun = std::move(noun)](Values values) {
    const Index least = values.front().first;
    const Index most = values.back().first;
    Index last = 0;
    for (const auto& [index, count] : values) last = std::max(last, count - index);
    Tests all;
    const auto add = [&](const char* pattern, Index shown, auto holds) {
      all.push_back({fmt::format(fmt::runtime(pattern), noun, shown),
                     [=](Coordinate v) { return v.first >= 0 && holds(v.first, v.second); }});
    };
    add(last == 1 ? "the last {}" : "the last {1} {0}s", last,
        [=](Index i, Index n) { return n - i <= last; });
    add("{} {}", least, [=](Index i, Index) { return i == least; });
    add("{}s from {} on", least, [=](Index i, Index) { return i >= least; });
    add("{}s up to {}", most, [=](Index i, Index) { return i <= most; });
    add("all but the last {}", 0, [](Index i, Index n) { return i + 1 < n; });
    add("the second half of the {}s", 0, [](Index i, Index n) { return i >= n / 2; });
    add("the first half of the {}s", 0, [](Index i, Index n) { return i < n / 2; });
    add("the {}s past the largest power of two that fits", 0,
        [](Index i, Index n) { return i >= static_cast<Index>(std::bit_floor<std::uint64_t>(n)); });
    for (const Index width : {2, 4, 8, 16, 32, 64, 128, 256, 3}) {
      add("the {}s after the last whole {}", width,
          [=](Index i, Index n) { return i >= n / width * width; });
      add("the first {} in each {}", width, [=](Index i, Index) { return i % width == 0; });
      add("the last {} in each {}", width, [=](Index i, Index) { return (i + 1) % width == 0; });
      add("all but the first {} in each {}", width, [=](Index i, Index) { return i % width != 0; });
      add("the {}s that a last, partial block of {} would overlap", width,
          [=](Index i, Index n) { return i >= n - width && i < n / width * width; });
    }
    return all;
  };
  return {scale, of, tests};
}

Index token_of(const Spot& s) {
  return s.element / s.seen.x.shape().channels / s.seen.x.shape().heads;
}

/// The row or packed sequence, and the token within it.
Pair<Coordinate> row_and_step(const Spot& s) {
  const Shape shape = s.seen.x.shape();
  const Call& call = s.seen.call;
  const Index token = token_of(s);
  if (!is_q_or_k(s.seen.part))
    return {{token / shape.tokens, shape.batch}, {token % shape.tokens, shape.tokens}};
  const std::vector<Index> starts = call.boundaries();
  const Index row = std::ranges::upper_bound(starts, token) - starts.begin() - 1;
  return {{row, std::ssize(starts) - 1},
          {call.sent_index(token - starts[row]),
           call.sent_index(starts[row + 1] - starts[row] - 1) + 1}};
}

/// Its plane, or -1, and whether it is the second of it.
std::pair<int, bool> plane_of(const Spot& s) {
  const Spec& spec = s.seen.spec;
  // This is asked for each element of an output in turn.
  thread_local Spec known{.head_dim = 0};
  thread_local std::vector<std::pair<int, bool>> planes;
  if (std::tie(known.head_dim, known.rotary_dim, known.pairing, known.window) !=
      std::tie(spec.head_dim, spec.rotary_dim, spec.pairing, spec.window)) {
    known = spec;
    planes.assign(spec.head_dim, {-1, false});
    for (int i = 0; i < spec.planes(); ++i) {
      const auto [first, second] = channels_of(output_pairing(spec.pairing), spec.planes(), i);
      planes[spec.rotated().begin + first] = {i, false};
      planes[spec.rotated().begin + second] = {i, true};
    }
  }
  return planes[s.element % spec.head_dim];
}

int axis_of(const Spot& s) {
  return rule_of(s.seen.spec.axes).axis_of(s.seen.spec, std::max(plane_of(s).first, 0));
}

/// Whether it holds of each two neighbours in a row.
bool neighbours_are(const Observation& o, bool (*related)(Index, Index)) {
  const std::vector<Index>& p = o.call.positions;
  for (Index i = 1; i < std::ssize(p); ++i)
    if (i % o.call.tokens != 0 && !related(p[i - 1], p[i])) return false;
  return true;
}

Index highest(const Observation& o) { return o.length() - 1; }

std::vector<Quantity> traits() {
  using O = const Observation&;
  std::vector<Quantity> all{
      named(Scale::tensor, "{}", [](O o) { return o.part; }),
      one_of(Scale::channel, {"the rotated channels", "the unrotated channels"},
             [](const Spot& s) { return plane_of(s).first < 0; }),
      one_of(Scale::channel, {"the first channel of each pair", "the second channel of each pair"},
             [](const Spot& s) { return plane_of(s).second; }),
      named(Scale::call, "the data is {}", [](O o) { return o.call.dtype; }),
      whether("the data has 16 bits", "", [](O o) { return size_of(o.call.dtype) == 2; }),
      whether("the cache has 8 bits", "",
              [](O o) {
                return o.declaration != nullptr && o.declaration->writes_cache() &&
                       size_of(dtype_of(*o.declaration, o.call, Product::k_cache)) == 1;
              }),
      whether("the cache has gaps between its blocks", "",
              [](O o) { return o.call.paging.gap != 0; }),
      whether("it works in place", "the output is a separate buffer",
              [](O o) { return o.call.storage.in_place; }),
      whether(
          "the input is broadcast over tokens", "",
          [](O o) { return std::ranges::count(o.call.storage.broadcast, Dimension::tokens) > 0; }),
      whether("the input is not dense", "",
              [](O o) {
                return Storage{.inputs = o.call.storage.inputs,
                               .fused = o.call.storage.fused,
                               .broadcast = o.call.storage.broadcast}
                    .has_views();
              }),
      whether("the output is not dense", "",
              [](O o) { return Storage{.outputs = o.call.storage.outputs}.has_views(); }),
      whether("the positions are not dense", "",
              [](O o) { return o.call.storage.positions != View{}; }),
      whether("only a part of the head is rotated", "the whole head is rotated",
              [](O o) { return o.spec.rotary_dim < o.spec.head_dim; }),
      whether("there are several axes", "there is one axis",
              [](O o) { return o.spec.axis_count() > 1; }),
      named(Scale::call, "the pairing is {}", [](O o) { return o.spec.pairing; }),
      named(Scale::call, "the schedule is {}", [](O o) { return o.spec.schedule.family(); }),
      named(Scale::call, "the axes are {}", [](O o) { return o.spec.axes; }),
      named(Scale::call, "the window is the {}", [](O o) { return o.spec.window; }),
      named(Scale::call, "the sign is {}", [](O o) { return o.spec.sign; }),
      whether("the call is past the schedule's threshold",
              "the call is short of the schedule's threshold",
              [](O o) { return o.settled != settled_length(o.spec, 0); }),
      whether("the instance has had a call before", "it is the instance's first call",
              [](O o) { return o.previous != nullptr || o.stored > 0; }),
      whether("the previous call had the same shape and dtype", "",
              [](O o) {
                return o.previous != nullptr &&
                       o.previous->call.shape(o.spec) == o.call.shape(o.spec) &&
                       o.previous->x.shape() == o.x.shape() &&
                       o.previous->call.dtype == o.call.dtype;
              }),
      whether("it follows a shift", "",
              [](O o) {
                return std::ranges::count(o.removals, Operation::shift, &Call::operation) > 0;
              }),
      whether("it follows a truncation", "",
              [](O o) {
                return std::ranges::count(o.removals, Operation::truncate, &Call::operation) > 0;
              }),
      whether("a sequence is empty", "",
              [](O o) {
                const std::vector<Index> starts = o.call.boundaries();
                return std::ranges::adjacent_find(starts) != starts.end();
              }),
      whether("all rows begin at the same position", "",
              [](O o) {
                const std::vector<Index> starts = o.call.boundaries();
                return std::ranges::all_of(starts, [&](Index i) {
                  return i >= std::min(starts.back(), std::ssize(o.call.positions)) ||
                         o.call.positions[i] == o.call.positions[0];
                });
              }),
      whether("there are as many tokens as heads", "",
              [](O o) { return o.call.tokens == o.x.shape().heads; }),
      whether("there are as many tokens as rows", "",
              [](O o) { return o.call.tokens == o.call.batch; }),
      whether("positions are consecutive", "",
              [](O o) { return neighbours_are(o, [](Index a, Index b) { return b == a + 1; }); }),
      whether("", "positions are out of order",
              [](O o) { return neighbours_are(o, [](Index a, Index b) { return b >= a; }); }),
      one_of(Scale::token, {"", "the first token of each row or sequence after the first"},
             [](const Spot& s) { return row_and_step(s).second.first == 0 && token_of(s) > 0; }),
      one_of(Scale::token,
             {"the tokens that a shift leaves in place", "the tokens that a shift moves", ""},
             [](const Spot& s) {
               const auto shift =
                   std::ranges::find(s.seen.removals, Operation::shift, &Call::operation);
               return shift == s.seen.removals.end() || is_q_or_k(s.seen.part)
                          ? 2
                          : int{row_and_step(s).second.first >= shift->keep};
             })};
  for (const Feature* feature : all_features()) {
    const std::optional<Flag>& flag = feature->info().flag;
    all.insert(all.begin() + 3, whether(flag ? fmt::format("the {} is asked for", flag->name)
                                             : fmt::format("the call has {}", feature->info().noun),
                                        "", [=](O o) { return feature->is_used(o.call); }));
  }
  return all;
}

}  // namespace

const std::vector<Quantity>& all_quantities() {
  using O = const Observation&;
  static const std::vector<Quantity> quantities = [] {
    std::vector<Quantity> all = traits();
    all.insert(
        all.end(),
        {size("the number of tokens", [](O o) { return o.call.sent_tokens(); }),
         size("the batch size", [](O o) { return std::ssize(o.call.boundaries()) - 1; }),
         size("the number of q heads", [](O o) { return o.call.q_heads; }),
         size("the number of k heads", [](O o) { return o.call.k_heads; }),
         size("the number of q heads to a k head",
              [](O o) { return o.call.q_heads / std::max<Index>(o.call.k_heads, 1); }),
         either_head_count(),
         size("head_dim", [](O o) { return Index{o.spec.head_dim}; }),
         size("the block size",
              [](O o) {
                return o.declaration != nullptr && o.declaration->writes_cache()
                           ? block_size_of(*o.declaration, o.call)
                           : 0;
              }),
         size("rotary_dim", [](O o) { return Index{o.spec.rotary_dim}; }),
         place(Scale::head, "head",
               [](const Spot& s) {
                 return Coordinate(s.element / s.seen.spec.head_dim % s.seen.x.shape().heads,
                                   s.seen.x.shape().heads);
               }),
         place(Scale::token, "token", [](const Spot& s) { return row_and_step(s).second; }),
         place(Scale::row, "row", [](const Spot& s) { return row_and_step(s).first; }),
         place(Scale::channel, "plane",
               [](const Spot& s) { return Coordinate(plane_of(s).first, s.seen.spec.planes()); }),
         place(Scale::channel, "channel",
               [](const Spot& s) {
                 return Coordinate(s.element % s.seen.spec.head_dim, s.seen.spec.head_dim);
               }),
         place(Scale::channel, "unrotated channel",
               [](const Spot& s) {
                 const Channels copied = s.seen.spec.unrotated();
                 return Coordinate(
                     plane_of(s).first < 0 ? s.element % s.seen.spec.head_dim - copied.begin : -1,
                     copied.end - copied.begin);
               }),
         number(Scale::token, "tokens whose position is {}",
                [](const Spot& s) {
                  return s.seen.positions[(is_q_or_k(s.seen.part) ? axis_of(s) : 0) *
                                              s.seen.x.shape().all_tokens() +
                                          token_of(s)];
                }),
         number(Scale::channel, "planes whose axis is {}", axis_of),
         size("the largest position", highest),
         size("the number of tokens in the cache", [](O o) { return o.stored; }),
         size("the number of tokens in all rows",
              [](O o) { return o.call.batch * o.call.sent_tokens(); }),
         size("the number of unrotated channels",
              [](O o) { return Index{o.spec.head_dim - o.spec.rotary_dim}; }),
         size("the number of elements", [](O o) { return o.call.sent_elements(o.spec); }),
         size("the previous call's number of tokens",
              [](O o) { return o.previous == nullptr ? 0 : o.previous->call.sent_tokens(); }),
         one_of(Scale::head,
                {"the heads past the number of k heads", "the first heads (as many as k has)"},
                [](const Spot& s) {
                  return s.element / s.seen.spec.head_dim % s.seen.x.shape().heads <
                         s.seen.call.k_heads;
                }),
         one_of(Scale::row, {"", "the sequences that follow an empty one"},
                [](const Spot& s) {
                  const std::vector<Index> starts = s.seen.call.boundaries();
                  return std::ranges::count(starts, token_of(s) - row_and_step(s).second.first) > 1;
                }),
         one_of(Scale::token, {"", "the tokens past the first sequence's length"},
                [](const Spot& s) {
                  return row_and_step(s).second.first >= s.seen.call.boundaries().at(1);
                }),
         place(Scale::head, "(head, plane) pair",
               [](const Spot& s) {
                 const Index heads = s.seen.x.shape().heads;
                 const int planes = s.seen.spec.planes();
                 return Coordinate(
                     plane_of(s).first < 0
                         ? -1
                         : s.element / s.seen.spec.head_dim % heads * planes + plane_of(s).first,
                     heads * planes);
               }),
         place(
             Scale::token, "flattened token",
             [](const Spot& s) { return Coordinate(token_of(s), s.seen.x.shape().all_tokens()); }),
         place(Scale::channel, "flattened element",
               [](const Spot& s) { return Coordinate(s.element, s.seen.x.shape().elements()); }),
         number(Scale::channel, "elements whose binary exponent is {}", [](const Spot& s) {
           return std::clamp(std::ilogb(s.seen.x.at(0, s.element)), -1100, 1100);
         })});
    return all;
  }();
  return quantities;
}

}  // namespace ropecheck
