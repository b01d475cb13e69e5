// Context parallelism: the call holds one rank's share of each sequence.
#include "harness/features/sharding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "harness/cases/c_enums.hpp"
#include "harness/cases/derived_positions.hpp"
#include "harness/cases/gens.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"

namespace ropecheck {
namespace {

constexpr Index kMostRanks = 64;

RankShare drawn_share(Sharding sharding, std::uint64_t bits) {
  constexpr std::array<Index, 8> kRanks{2, 2, 2, 3, 4, 4, 5, 8};
  const Index ranks = kRanks.at(bits % kRanks.size());
  return {sharding, static_cast<Index>(bits / kRanks.size() % ranks), ranks};
}

/// Under zigzag, a rank has two chunks of one length.
bool has_equal_chunks(const Call& call) {
  return call.share.sharding != Sharding::zigzag ||
         std::ranges::all_of(call.boundaries(), [](Index start) { return start % 2 == 0; });
}

Call with_equal_chunks(Call call) {
  if (has_equal_chunks(call)) return call;
  for (Index& length : call.lengths) length += length % 2;
  call.tokens = call.lengths.empty() ? call.tokens + 1 : call.boundaries().back();
  return call;
}

class ShardingFeature final : public Feature {
 public:
  ShardingFeature()
      : Feature({.name = "context parallelism",
                 .noun = "one rank's share of its sequences",
                 .refusal = "sharding is not declared",
                 .part = FeaturePart::shape,
                 .breaks = {Invariant::whole_sequences},
                 .is_specialised = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.sharding = choice<Sharding>(plugin.sharding, "sharding");
  }

  void validate(const Declaration& d) const override {
    require(!is_declared(d) || d.position_form != PositionForm::ids,
            "a kernel that is given each token's position needs no sharding; take `offset`, or "
            "no positions at all");
    require(!is_declared(d) || !d.writes_cache(), "sharding does not go with a cache write");
  }

  bool is_declared(const Declaration& d) const override { return d.sharding != Sharding::none; }
  bool is_used(const Call& call) const override { return call.share.ranks > 1; }
  void remove(Call& call) const override { call.share = {}; }

  Objection malformation(const Call& call) const override {
    const auto [sharding, rank, ranks] = call.share;
    if (call.share == RankShare{} ||
        (sharding != Sharding::none && rank >= 0 && rank < ranks && ranks > 1 &&
         ranks <= kMostRanks && preserves(call, {Invariant::every_token})))
      return std::nullopt;
    return fmt::format("a share is of one of 2 to {} ranks, and is not sampled", kMostRanks);
  }

  Objection objection(const SentCall& sent) const override {
    if (!is_used(sent.call)) return std::nullopt;
    if (sent.call.share.sharding != sent.declaration.sharding)
      return fmt::format("{} sharding is not declared", name(sent.call.share.sharding));
    if (!has_equal_chunks(sent.call)) return "zigzag needs an even number of tokens on each rank";
    if (sent.call.grid || sent.call.length() <= highest_position(sent.declaration, sent.spec) + 1)
      return std::nullopt;
    return "the whole sequence runs past the highest position";
  }

  std::string describe(const Call& call) const override {
    return fmt::format("rank {} of {}, {}", call.share.rank, call.share.ranks,
                       name(call.share.sharding));
  }

  rc::Gen<Call> draw(const DrawnCall& drawn) const override {
    using namespace gens;
    const Declaration& d = drawn.declaration;
    const Index room =
        highest_position(d, drawn.spec) + 1 - std::max<Index>(lowest_position(d, drawn.spec), 0);
    const auto shared = [call = drawn.call, sharding = d.sharding, room](std::uint64_t bits) {
      Call part = call;
      part.share = drawn_share(sharding, bits);
      part = with_equal_chunks(part);
      return part.whole_tokens() <= room ? part : call;
    };
    return either(70, map(seeds(), shared), drawn.call);
  }

  std::vector<Simplification> simplifications(const Call& call) const override {
    std::vector<Simplification> all = Feature::simplifications(call);
    for (Index ranks = 2; ranks <= call.share.ranks; ++ranks) {
      for (Index rank = 0; rank < ranks && (ranks < call.share.ranks || rank < call.share.rank);
           ++rank)
        all.emplace_back([=](Call& simpler) {
          simpler.share = {simpler.share.sharding, rank, ranks};
        });
    }
    return all;
  }

  void mutate(const Declaration& d, std::uint64_t bits, Call& call) const override {
    call.share = bits % 5 == 0 ? RankShare{} : drawn_share(d.sharding, bits / 5);
  }

  void add_operands(const SentCall& sent, AddedOperands& operands) const override {
    if (!is_declared(sent.declaration)) return;
    operands.scalars[Scalar::rank] = static_cast<double>(sent.call.share.rank);
    operands.scalars[Scalar::ranks] = static_cast<double>(sent.call.share.ranks);
  }
};

}  // namespace

const Feature& sharding_feature() {
  static const ShardingFeature feature;
  return feature;
}

Index step_of(const RankShare& share, Index token, Index count) {
  if (share.sharding != Sharding::zigzag) return share.rank * count + token;
  // Rank j of c has chunks j and 2c - 1 - j.
  const Index chunk = count / 2;
  return token < chunk ? share.rank * chunk + token
                       : (2 * share.ranks - 1 - share.rank) * chunk + token - chunk;
}

Index Call::whole_tokens() const { return sent_tokens() * share.ranks; }

std::vector<Index> Call::steps() const {
  const std::vector<Index> starts = boundaries();
  std::vector<Index> all;
  all.reserve(starts.back());
  for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
    for (Index token = 0; token < start[1] - start[0]; ++token)
      all.push_back(sent_index(step_of(share, token, start[1] - start[0])));
  }
  return all;
}

Index Call::length() const {
  if (operation == Operation::append && positions.empty()) return tokens;
  Index longest = length_of(positions);
  if (share.ranks == 1 || positions.empty() || grid) return longest;
  // Other ranks may hold the end of a sequence.
  const std::vector<Index> starts = boundaries();
  for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
    const Index count = start[1] - start[0];
    if (count > 0)
      longest =
          std::max(longest, positions[*start] - step_of(share, 0, count) + count * share.ranks);
  }
  return longest;
}

std::vector<Index> tokens_of_the_rank(const Call& call) {
  const std::vector<Index> starts = call.boundaries();
  std::vector<Index> tokens = call.steps();
  for (auto start = starts.begin(); start + 1 != starts.end(); ++start) {
    for (Index token = start[0]; token < start[1]; ++token)
      tokens[token] += *start * call.share.ranks;
  }
  // Rows of one length all have the same.
  tokens.resize(std::min(call.tokens, std::ssize(tokens)));
  return tokens;
}

Call unsharded(const Call& call) {
  Call whole = at_positions(call, {});
  whole.share = {};
  whole.tokens = call.whole_tokens();
  for (Index& length : whole.lengths) length *= call.share.ranks;
  if (whole.data.pattern == Pattern::given) whole.data = {Pattern::gaussian};
  const std::vector<Index> offsets = offsets_of(call, call.positions);
  const std::vector<Index> starts = whole.boundaries();
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    for (Index step = 0; step < starts[i + 1] - starts[i]; ++step)
      whole.positions.push_back(offsets[i] + step);
  }
  return whole;
}

}  // namespace ropecheck
