#include "engine/gate/edits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/cases/inputs.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

/// Up to this many elements, a case spells its values out.
constexpr Index kMostGivenValues = 2048;
constexpr Index kMostSingledOut = 16;
constexpr std::uint64_t kSeedsTried = 32;

/// Stretches of 0 to `size` to keep: either end at each length, then all but one.
std::vector<std::vector<Index>> subsets(Index size) {
  std::vector<std::vector<Index>> result;
  if (size <= 1) return result;
  for (const Index length : toward(1, size)) {
    result.push_back(index_range(0, length));
    result.push_back(index_range(size - length, size));
  }
  for (Index dropped = 1; dropped + 1 < size && size <= kMostSingledOut; ++dropped) {
    std::vector<Index>& kept = result.emplace_back(index_range(0, size));
    kept.erase(kept.begin() + dropped);
  }
  return result;
}

void keep_slices(const Spec& spec, Call& call, Dimension dimension, std::span<const Index> kept) {
  std::vector<double> values = values_after(spec, call, dimension, kept);
  call = select(call, dimension, kept);
  call.data.values = std::move(values);
}

enum class End { last, first };

/// Keeps these heads of q, and so many from one end of k.
void keep_heads(const Spec& spec, Call& call, std::vector<Index> q_heads, Index k_heads,
                End end = End::last) {
  const Index count = std::ssize(q_heads);
  const Index first = call.q_heads + (end == End::first ? 0 : call.k_heads - k_heads);
  for (Index head = 0; head < k_heads; ++head) q_heads.push_back(first + head);
  call.data.values = values_after(spec, call, Dimension::heads, q_heads);
  call.q_heads = count;
  call.k_heads = k_heads;
}

class EditList {
 public:
  explicit EditList(const Case& c) : c_(c) {
    drop_calls();
    cut_shapes();
    // Positions come before the spec: where a drift begins says more than how small a head shows
    // it.
    for (call_ = 0; call_ < c.calls.size(); ++call_) {
      simplify_storage();
      for (const auto member : {&Call::positions, &Call::second_positions}) lower_positions(member);
    }
    std::ranges::move(spec_simplifications(c.spec), std::back_inserter(edits));
    for (call_ = 0; call_ < c.calls.size(); ++call_) {
      if (c.calls.size() == 1) collapse_with_other_data();
      simplify_data();
    }
    lower_parameters();
  }

  std::vector<Edit> edits;

 private:
  const Call& call() const { return c_.calls[call_]; }

  void edit_call(std::function<void(const Spec&, Call&)> change) {
    edits.emplace_back(
        [index = call_, change = std::move(change)](Case& c) { change(c.spec, c.calls[index]); });
  }

  /// Applies to every call that is shaped like this one, as the appends to a cache must stay alike.
  void edit_alike(const std::function<void(const Spec&, Call&)>& change) {
    edits.emplace_back([shape = call().shape(c_.spec), k_heads = call().k_heads, change](Case& c) {
      for (Call& other : c.calls) {
        if (other.carries_data() && other.batch == shape.batch && other.k_heads == k_heads &&
            other.q_heads + k_heads == shape.heads) {
          change(c.spec, other);
        }
      }
    });
  }

  template <class T>
  void reset(T Storage::*member) {
    edit_call([member](const Spec&, Call& call) { call.storage.*member = T{}; });
  }

  void simplify_features(FeaturePart part) {
    for (const Feature* feature : all_features()) {
      if (feature->info().part != part || !feature->is_used(call())) continue;
      for (const Simplification& each : feature->simplifications(call()))
        edit_call([each](const Spec&, Call& call) { each(call); });
    }
  }

  void drop_calls() {
    const Index count = std::ssize(c_.calls);
    for (Index length = count / 2; length > 0; length /= 2) {
      for (Index end = count; end >= length && (count - end) / length < kMostSingledOut;
           end -= length) {
        edits.emplace_back(
            [=](Case& c) { c.calls.erase(c.calls.begin() + end - length, c.calls.begin() + end); });
      }
    }
  }

  void cut_shapes() {
    for (call_ = 0; call_ < c_.calls.size(); ++call_) {
      simplify_features(FeaturePart::shape);
      for (const auto& kept : subsets(call().tokens)) {
        edit_call([kept](const Spec& spec, Call& call) {
          keep_slices(spec, call, Dimension::tokens, kept);
        });
        // Stale state may need two calls to stay of one length.
        if (c_.calls.size() == 1 || c_.is_script()) continue;
        edit_alike([kept, tokens = call().tokens](const Spec& spec, Call& call) {
          if (call.tokens == tokens) keep_slices(spec, call, Dimension::tokens, kept);
        });
      }
      for (const auto& kept : subsets(call().batch)) {
        edit_alike([kept](const Spec& spec, Call& call) {
          keep_slices(spec, call, Dimension::batch, kept);
        });
      }
      for (const auto& kept : subsets(call().q_heads)) {
        for (const End end : {End::last, End::first}) {
          edit_alike([kept, end](const Spec& spec, Call& call) {
            keep_heads(spec, call, kept,
                       call.k_heads == 0 ? 0 : std::gcd(call.k_heads, std::ssize(kept)), end);
          });
          if (call().k_heads <= 1) break;
        }
      }
      edit_alike([](const Spec& spec, Call& call) {
        keep_heads(spec, call, index_range(0, call.q_heads), std::min<Index>(call.k_heads, 1));
      });
      // Some targets take only as many heads in k as in q.
      if (call().k_heads == call().q_heads && call().q_heads > 2) {
        edit_alike([](const Spec& spec, Call& call) { keep_heads(spec, call, {0, 1}, 2); });
      }
    }
  }

  /// Generated values go by their index, so cutting alone cannot bring the last ones to the front.
  void keep_the_last_values() {
    if (call().shape(c_.spec).elements() > kMostGivenValues) return;
    for (const Dimension dimension : {Dimension::batch, Dimension::tokens}) {
      const Index size = extent(call().shape(c_.spec), dimension);
      if (size <= 1) continue;
      edit_call([=](const Spec& spec, Call& call) {
        give_values(call, make_input(spec, call));
        keep_slices(spec, call, dimension, index_range(size - 1, size));
      });
    }
  }

  /// A failure may hang on one generated value, such as a NaN in V, which cutting alone would lose.
  void collapse_with_other_data() {
    const Shape shape = call().shape(c_.spec);
    if (call().data.pattern == Pattern::given || shape.all_tokens() * call().q_heads <= 1) return;
    for (std::uint64_t seed = 0; seed < kSeedsTried; ++seed) {
      edit_call([seed](const Spec& spec, Call& call) {
        for (const Dimension dimension : {Dimension::batch, Dimension::tokens})
          keep_slices(spec, call, dimension, index_range(0, 1));
        keep_heads(spec, call, {0}, std::min<Index>(call.k_heads, 1));
        call.data.seed = seed;
      });
    }
  }

  void simplify_storage() {
    edit_call([](const Spec&, Call& call) { call.storage = {}; });
    simplify_features(FeaturePart::contents);
    simplify_features(FeaturePart::types);
    reset(&Storage::in_place);
    reset(&Storage::fused);
    reset(&Storage::broadcast);
    reset(&Storage::positions);
    reset(&Storage::guard);
    reset(&Storage::bare_end);
    reset(&Storage::spare_rows);
    for (const auto views : {&Storage::inputs, &Storage::outputs}) {
      reset(views);
      for (std::size_t i = 0; i < 3; ++i) {
        if ((call().storage.*views).at(i) != View{}) simplify_view(views, i);
      }
    }
  }

  void simplify_view(std::array<View, 3> Storage::*views, std::size_t tensor) {
    const auto edit_view = [&](auto change) {
      edit_call([=](const Spec&, Call& call) { change((call.storage.*views).at(tensor)); });
    };
    edit_view([](View& view) { view.order.clear(); });
    edit_view([](View& view) { view.gap = 0; });
    for (std::size_t axis = 0; axis < 4; ++axis) {
      for (const Index most : {0, 1}) {
        edit_view(
            [=](View& view) { view.padding.at(axis) = std::min(view.padding.at(axis), most); });
      }
    }
  }

  /// Every edit here lowers the sum of |position|, or keeps it and drops signs.
  void lower_positions(std::vector<Index> Call::*member) {
    const std::vector<Index>& positions = call().*member;
    const auto edit_positions = [&](Index begin, Index end, auto change) {
      edit_call([=](const Spec&, Call& call) {
        std::transform((call.*member).begin() + begin, (call.*member).begin() + end,
                       (call.*member).begin() + begin, change);
      });
    };
    // A stretch moves as one, which keeps consecutive positions consecutive.
    const auto move_toward_zero = [&](Index begin, Index end) {
      const auto [lowest, highest] =
          std::minmax_element(positions.begin() + begin, positions.begin() + end);
      const Index nearest = std::clamp<Index>(0, *lowest, *highest);
      for (const Index goal : toward(0, nearest))
        edit_positions(begin, end, [=](Index p) { return p - nearest + goal; });
    };
    const Index count = std::ssize(positions);
    if (positions.empty()) return;
    edit_positions(0, count, [](Index p) { return std::abs(p); });
    move_toward_zero(0, count);
    edit_positions(0, count, [](Index p) { return p / 2; });
    const std::vector<Index> starts = call().boundaries();
    const Index rows = count / starts.back() * (std::ssize(starts) - 1);
    for (Index axis = 0; axis < count && rows > 1 && rows <= kMostSingledOut;
         axis += starts.back()) {
      for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
        if (start[0] < start[1]) move_toward_zero(axis + start[0], axis + start[1]);
      }
    }
    for (Index i = 0; i < count && call().tokens > 1 && count <= kMostSingledOut; ++i)
      move_toward_zero(i, i + 1);
  }

  void simplify_data() {
    const Data& data = call().data;
    if (!call().carries_data()) return;
    if (data.pattern == Pattern::unit) return keep_the_last_values();
    edit_call([](const Spec&, Call& call) { call.data = {Pattern::unit, call.data.seed}; });
    if (data.pattern != Pattern::given) {
      if (call().shape(c_.spec).elements() > kMostGivenValues) return;
      return edit_call(
          [](const Spec& spec, Call& call) { give_values(call, make_input(spec, call)); });
    }
    const Index count = std::ssize(data.values);
    for (Index length = count; length > 0 && length * 4 * kMostSingledOut >= count; length /= 2) {
      for (Index begin = 0; begin < count; begin += length) {
        edit_call([=](const Spec&, Call& call) {
          std::fill_n(call.data.values.begin() + begin, std::min(length, count - begin), 0.0);
        });
      }
    }
    for (Index i = 0; i < count && count <= 4 * kMostSingledOut; ++i) {
      if (data.values[i] != 0) edit_call([i](const Spec&, Call& call) { call.data.values[i] = 1; });
    }
  }

  void lower_parameters() {
    for (const TargetKind* kind : all_kinds()) kind->add_simplifications(c_, edits);
    for (const Index shift : toward(0, c_.shift))
      edits.emplace_back([=](Case& c) { c.shift = shift; });
    for (const Index chunk : toward(1, c_.chunk))
      edits.emplace_back([=](Case& c) { c.chunk = chunk; });
    for (std::size_t axis = 0; axis < c_.focus.size(); ++axis) {
      for (const Index place : toward(0, c_.focus.at(axis))) {
        edits.emplace_back([=](Case& c) { c.focus.at(axis) = place; });
      }
    }
  }

  const Case& c_;
  std::size_t call_ = 0;
};

}  // namespace

std::vector<Edit> simplifications(const Case& c) { return EditList(c).edits; }

}  // namespace ropecheck
