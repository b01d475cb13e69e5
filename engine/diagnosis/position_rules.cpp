// That tokens are rotated rightly, by other positions. Those are measured, and then written as one
// position of the call, plus one count, plus a constant.
#include <fmt/format.h>

#include "engine/diagnosis/fitting.hpp"
#include "engine/diagnosis/hypothesis.hpp"

namespace ropecheck {
namespace {

constexpr std::size_t kMostSums = 48;

/// One position of a call.
struct Token {
  const Observation& seen;
  std::span<const Index> starts;  ///< Of the rows, or the packed sequences.
  Index axis;
  Index index;  ///< Among the tokens of all rows.
  Index row;

  Index rows() const { return std::ssize(starts) - 1; }
  Index step() const { return index - starts[row]; }
  Index row_length() const { return starts[row + 1] - starts[row]; }
  /// Past either end, that end's.
  Index at(Index token) const {
    return seen.positions[axis * starts.back() + std::clamp<Index>(token, 0, starts.back() - 1)];
  }
  Index in_row(Index other, Index token) const {
    return at(starts[(other + rows()) % rows()] + token);
  }
  /// An empty row is sent with the smallest position of the call.
  Index offset_of(Index other) const {
    return starts[other] < starts[other + 1] ? in_row(other, 0) : std::ranges::min(seen.positions);
  }
  Index position() const { return at(index); }
  Index first_of_rows(const Index& (*pick)(const Index&, const Index&)) const {
    Index first = in_row(row, 0);
    for (Index other = 0; other < rows(); ++other) first = pick(first, in_row(other, 0));
    return first;
  }
  /// Over the earlier calls on its instance.
  Index earlier(Index (*count)(const Observation&)) const {
    Index sum = 0;
    for (const Observation* call = seen.previous; call != nullptr; call = call->previous)
      sum += count(*call);
    return sum;
  }
  Index in_call(const Observation* other) const {
    return other != nullptr && other->positions.size() == seen.positions.size()
               ? other->positions[axis * starts.back() + index]
               : position();
  }
};

struct Addend {
  std::string text;
  std::function<Index(const Token&)> of;
};

using T = const Token&;

const std::vector<Addend> kBases{
    {"position", &Token::position},
    {"", [](T) { return 0; }},
    {"row 0's positions", [](T t) { return t.in_row(0, t.step()); }},
    {"the last row's positions", [](T t) { return t.in_row(-1, t.step()); }},
    {"the previous row's positions", [](T t) { return t.in_row(t.row - 1, t.step()); }},
    {"the next row's positions", [](T t) { return t.in_row(t.row + 1, t.step()); }},
    {"the row's first position", [](T t) { return t.in_row(t.row, 0); }},
    {"the row's last position", [](T t) { return t.in_row(t.row, t.row_length() - 1); }},
    {"row 0's first position", [](T t) { return t.at(0); }},
    {"the previous row's offset", [](T t) { return t.offset_of(std::max<Index>(t.row - 1, 0)); }},
    {"the offset of the row that is found if empty rows are not counted",
     [](T t) {
       return t.offset_of(std::ranges::count_if(
           index_range(0, t.row), [&](Index each) { return t.starts[each] < t.starts[each + 1]; }));
     }},
    {"the largest offset of any row", [](T t) { return t.first_of_rows(std::max<Index>); }},
    {"the smallest offset of any row", [](T t) { return t.first_of_rows(std::min<Index>); }},
    {"the previous token's position", [](T t) { return t.at(t.index - 1); }},
    {"the next token's position", [](T t) { return t.at(t.index + 1); }},
    {"the row's positions in reverse",
     [](T t) { return t.in_row(t.row, t.row_length() - 1 - t.step()); }},
    {"the positions read as [tokens, batch]",
     [](T t) { return t.at(t.step() * t.rows() + t.row); }},
    {"the positions read from [tokens, batch]",
     [](T t) { return t.in_row(t.index % t.rows(), t.index / t.rows()); }},
    {"the halves of the 64-bit positions in turn: they are read as 32-bit ones",
     [](T t) { return t.index % 2 == 0 ? t.at(t.index / 2) : 0; }},
    {"the number of earlier calls",
     [](T t) { return t.earlier([](const Observation&) { return Index{1}; }); }},
    {"the previous call's positions", [](T t) { return t.in_call(t.seen.previous); }},
    {"the positions of the first call of this shape", [](T t) {
       const Observation* first = &t.seen;
       while (first->previous != nullptr &&
              first->previous->positions.size() == first->positions.size())
         first = first->previous;
       return t.in_call(first);
     }}};

const std::vector<Addend> kCounts{
    {"", [](T) { return 0; }},
    {"the token's index in its row", [](T t) { return t.seen.call.sent_index(t.step()); }},
    {"the token's index in the whole batch", [](T t) { return t.index; }},
    {"the number of tokens in earlier rows", [](T t) { return t.starts[t.row]; }},
    {"the number of tokens in the row", &Token::row_length},
    {"the row's index", [](T t) { return t.row; }},
    {"the row's first position", [](T t) { return t.in_row(t.row, 0); }},
    {"the number of tokens that were dropped",
     [](T t) {
       return t.seen.stored == 0 && t.seen.removals.empty()
                  ? 0
                  : t.earlier([](const Observation& o) { return o.call.tokens; }) - t.seen.stored;
     }},
    {"the number of tokens in earlier calls",
     [](T t) { return t.earlier([](const Observation& o) { return o.call.tokens; }); }},
    {"the number of earlier calls",
     [](T t) { return t.earlier([](const Observation&) { return Index{1}; }); }},
    {"the number of tokens in the previous call",
     [](T t) { return t.seen.previous == nullptr ? 0 : t.seen.previous->call.tokens; }},
    {"the shift's count",
     [](T t) { return t.seen.removals.empty() ? 0 : t.seen.removals.back().count; }},
    {"the shift's keep",
     [](T t) { return t.seen.removals.empty() ? 0 : t.seen.removals.back().keep; }},
    {"position", &Token::position}};

std::vector<Index> starts_of(const Observation& seen) {
  return seen.part != Part::stored_keys
             ? seen.call.boundaries()
             : Call{.batch = seen.call.batch, .tokens = seen.x.shape().tokens}.boundaries();
}

Token token_at(const Observation& seen, std::span<const Index> starts, Index place) {
  const Index index = place % starts.back();
  return {seen, starts, place / starts.back(), index,
          std::ranges::upper_bound(starts, index) - starts.begin() - 1};
}

void move_tokens(Interpretation& r, const std::function<Index(T)>& position_of) {
  const std::vector<Index> starts = starts_of(r.seen);
  const Index limit = r.spacing.empty() ? 2 * kPositionLimit : kSpacedPositionLimit;
  for (Index i = 0; i < std::ssize(r.positions); ++i)
    r.positions[i] = std::clamp(position_of(token_at(r.seen, starts, i)), -limit, limit);
}

std::string sum_text(const Addend& base, int sign, const Addend& count, Index constant) {
  std::string text = base.text;
  const auto add = [&](bool is_negative, const std::string& term) {
    text += (text.empty() ? (is_negative ? "minus " : "") : (is_negative ? " - " : " + ")) + term;
  };
  if (!count.text.empty()) add(sign < 0, count.text);
  if (constant != 0 || text.empty()) add(constant < 0, std::to_string(std::abs(constant)));
  return text;
}

/// The constant that the sum lacks, if one serves for every token.
std::optional<Index> constant_for(const std::function<Index(T)>& sum, std::span<const Token> tokens,
                                  std::span<const Index> applied) {
  const Index constant = applied.front() - sum(tokens.front());
  const bool serves =
      std::ranges::equal(tokens, applied, {}, [&](T t) { return sum(t) + constant; });
  return serves ? std::optional(constant) : std::nullopt;
}

/// A small constant is likelier than a term, and a large one less likely.
int complexity_of(const Addend& base, const Addend& count, Index constant) {
  return (base.text.empty() ? 0 : 2) + (count.text.empty() ? 0 : 2) +
         (constant == 0 ? 0 : (std::abs(constant) <= 2 ? 1 : 3));
}

/// The sums that give each token's applied position, the simplest first.
std::vector<Addend> sums_through(std::span<const Token> tokens, std::span<const Index> applied) {
  // The subject may have one token in each row, but any other count that matters shows in it.
  std::vector<std::pair<const Addend*, int>> counts{{&kCounts[0], 1}, {&kCounts[1], 1}};
  for (const Addend& count : kCounts) {
    if (std::ranges::any_of(tokens, count.of))
      counts.insert(counts.end(), {{&count, 1}, {&count, -1}});
  }
  std::multimap<int, Addend> found;
  for (const Addend& base : kBases) {
    for (const auto& [count, sign] : counts) {
      const auto sum = [&base, count = count, sign = sign](T t) {
        return base.of(t) + sign * count->of(t);
      };
      if (const std::optional<Index> constant = constant_for(sum, tokens, applied)) {
        found.emplace(complexity_of(base, *count, *constant),
                      Addend{sum_text(base, sign, *count, *constant),
                             [=](T t) { return sum(t) + *constant; }});
      }
    }
  }
  std::vector<Addend> all;
  for (const auto& [complexity, sum] : found)
    if (all.size() < kMostSums) all.push_back(sum);
  return all;
}

void add_measured_positions(const Interpretation& subject, Hypotheses& all) {
  const std::vector<Index> starts = starts_of(subject.seen);
  std::vector<Token> tokens;
  std::vector<Index> applied;
  std::vector<Pair<Index>> pairs;
  std::map<Index, Index> measured = applied_positions(subject);
  if (measured.empty()) measured = applied_positions(subject, false);
  pairs.reserve(measured.size());
  for (const auto& [place, position] : measured) {
    pairs.push_back({tokens.emplace_back(token_at(subject.seen, starts, place)).position(),
                     applied.emplace_back(position)});
  }
  if (tokens.empty()) return;
  std::vector<Addend> found;
  for (const IndexMap& map : maps_through(pairs))
    found.push_back({map.text("position"), [=](T t) { return map.apply(t.position(), 0); }});
  std::ranges::move(sums_through(tokens, applied), std::back_inserter(found));
  const auto trained = [](T t) {
    const Spec& spec = t.seen.spec;
    return std::max<Index>(takes(spec.schedule.kind, kOriginalLength)
                               ? spec.schedule.original_max_position_embeddings
                               : spec.max_position_embeddings,
                           1);
  };
  found.push_back({"min(position, trained context - 1)",
                   [=](T t) { return std::min(t.position(), trained(t) - 1); }});
  found.push_back(
      {"position mod the trained context", [=](T t) { return t.position() % trained(t); }});
  for (Index period = 2; period < starts.back() * subject.seen.call.sent_index(1); period *= 2) {
    found.push_back({fmt::format("the position of token i mod {} of the row", period),
                     [=](T t) { return t.in_row(t.row, t.step() % period); }});
    found.push_back({fmt::format("the first position of their block of {} tokens", period),
                     [=](T t) { return t.in_row(t.row, t.step() / period * period); }});
    found.push_back({fmt::format("the row's first position + token i mod {}", period),
                     [=](T t) { return t.in_row(t.row, 0) + t.step() % period; }});
  }
  const bool is_stored = subject.seen.part == Part::stored_keys;
  for (const Addend& each : found) {
    if (!std::ranges::equal(tokens, applied, {}, each.of)) continue;
    all.push_back(as_if(
        is_stored ? fmt::format("keys are rotated by {}, where position is how far each has moved",
                                each.text)
                  : fmt::format("tokens are rotated as if at {}{}",
                                std::isdigit(each.text.front()) != 0 ? "position " : "", each.text),
        [of = each.of](Interpretation& r) { move_tokens(r, of); }));
  }
}

/// That each head has the position of another token of its row.
Hypothesis by_head(std::string cause, Index (*token_of)(T, Index head, Index heads)) {
  return {std::move(cause), [=](Interpretation r) {
            const Shape shape = r.x.shape();
            Marks marks(shape.elements());
            for (Index head = 0; head < shape.heads; ++head) {
              move_tokens(r, [&](T t) {
                return t.in_row(t.row, token_of(t, head, shape.heads) % t.row_length());
              });
              const Marks own = r.marks();
              for (Index i = 0; i < shape.elements(); ++i)
                if (i / shape.channels % shape.heads == head) marks[i] = own[i];
            }
            return marks;
          }};
}

}  // namespace

void add_cache_rules(const Interpretation& subject, Hypotheses& all) {
  if (subject.seen.part != Part::stored_keys) return;
  all.push_back(as_if("a shift moves keys without rotating them",
                      [](Interpretation& r) { move_tokens(r, [](T) { return 0; }); }));
  all.push_back(as_if("a shift rotates keys the wrong way", [](Interpretation& r) {
    move_tokens(r, [](T t) { return -t.position(); });
  }));
  all.push_back(
      as_if("a shift also rotates the keys that it leaves in place", [](Interpretation& r) {
        move_tokens(
            r, [](T t) { return t.seen.removals.empty() ? 0 : -t.seen.removals.back().count; });
      }));
  all.push_back(as_if("keys are rotated again on each append", [](Interpretation& r) {
    // After a shift, that is two rotations, each with its roundings.
    if (!r.seen.removals.empty())
      r.precision = parse_precision("framework,table=bf16,arithmetic=bf16");
    move_tokens(r, [](T t) { return t.position() + t.step(); });
  }));
}

void add_position_rules(const Interpretation& subject, Hypotheses& all) {
  using R = const Interpretation&;
  add_measured_positions(subject, all);
  all.push_back(as_if("position / factor is cut to a whole number", [](Interpretation& r) {
    const double factor = r.spec.schedule.factor;
    move_tokens(r, [=](T t) {
      return static_cast<Index>(std::floor(static_cast<double>(t.position()) / factor));
    });
    r.spec.schedule = {};
  }));

  if (subject.seen.part == Part::stored_keys) return;
  add_any_of(
      subject, all, "some heads or tokens are rotated by the positions of another row",
      [](R r) { return std::ssize(r.seen.call.boundaries()) - 1; },
      [](Interpretation& r, Index row) {
        move_tokens(r, [=](T t) { return t.in_row(row, t.step()); });
      });
  all.push_back(by_head(
      "head i is rotated by the position of token i: the axes of heads and tokens are mixed up",
      [](T, Index head, Index) { return head; }));
  all.push_back(by_head("[tokens, heads] is reshaped to [heads, tokens], not transposed",
                        [](T t, Index head, Index heads) { return t.step() * heads + head; }));
  all.push_back(by_head(
      "[heads, tokens] is reshaped to [tokens, heads], not transposed",
      [](T t, Index head, Index heads) { return (head * t.row_length() + t.step()) / heads; }));
  add_any_of(
      subject, all, "some heads or tokens are rotated by the position of another token of the call",
      [](R r) { return r.x.shape().all_tokens(); },
      [](Interpretation& r, Index token) { move_tokens(r, [=](T t) { return t.at(token); }); });
  const std::string table = positions_table(subject);
  if (table.empty()) return;
  all.push_back({"tokens are rotated by the wrong positions: " + table,
                 [](Interpretation r) {
                   // Too many tokens to measure, or too few planes, say nothing either way.
                   if (std::ssize(r.positions) > kMostTokensMeasured ||
                       r.spec.planes() < kFewestPlanesOfAPosition)
                     return Marks(r.y.shape().elements(), true);
                   for (const auto& [place, position] : applied_positions(r))
                     r.positions[place] = position;
                   return r.marks();
                 },
                 Predicts::a_family, "wrong positions"});
}

}  // namespace ropecheck
