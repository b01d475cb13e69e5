#include "impl/plain/cache.hpp"
#include <algorithm>

namespace ropecheck::plain {

Cache::Entry Cache::entry_of(Index token) {
  Entry entry;
  for (Index row = 0; row < rows(); ++row) {
    for (Index head = 0; head < heads(*call().k); ++head) {
      entry.keys.push_back(load(*call().k, {row, token, head}));
      entry.values.push_back(load(*call().v, {row, token, head}));
    }
  }
  return entry;
}

Positions Cache::positions_of(Site token, Index start) {
  Positions at{start + token.token};
  if (call().left_padding != nullptr)
    at[0] = std::max<Index>(at[0] - ropecheck_index_at(call().left_padding, token.row, 0), 0);
  for (; call().positions != nullptr && token.axis < spec().axis_count; ++token.axis)
    at.at(token.axis) = position(token);
  return at;
}

void Cache::drop(Index first, Index count) {
  entries_.erase(entries_.begin() + first, entries_.begin() + first + count);
  dropped_ += count;
}

int Cache::evict() {
  drop(call().keep, call().count);
  return ROPECHECK_OK;
}

int Cache::append() {
  stored_type_ = dtype();
  const Index start = next_position();
  const Index key_heads = heads(*call().k);
  if (plugin().sliding_window != 0)
    drop(0, std::max<Index>(std::ssize(entries_) + 1 - plugin().sliding_window, 0));
  for (Index token = 0; token < tokens(0); ++token) {
    Entry& entry = entries_.emplace_back(entry_of(token));
    for (Index row = 0; row < rows(); ++row) {
      const Site site{row, token};
      const Positions at = positions_of(site, start);
      rotate_heads(*call().q, *call().q_out, site, turns(site, at, Side::query));
      rotate_keys(std::span(entry.keys).subspan(row * key_heads, key_heads),
                  turns(site, at, Side::key));
    }
  }
  for (Index token = 0; token < std::ssize(entries_); ++token) {
    for (Index i = 0; i < rows() * key_heads; ++i) {
      const Site site{i / key_heads, token, i % key_heads};
      const Head& key = entries_[token].keys[i];
      store(*call().k_out, site, permutes() ? reordered(key, false) : key);
      store(*call().v_out, site, entries_[token].values[i]);
    }
  }
  return ROPECHECK_OK;
}

int Cache::truncate() {
  entries_.resize(call().keep);
  return ROPECHECK_OK;
}

int Cache::shift() {
  const auto dropped = entries_.begin() + call().keep;
  for (auto moved = entries_.erase(dropped, dropped + call().count); moved != entries_.end();) {
    move_keys(*moved++, -call().count);
  }
  return ROPECHECK_OK;
}

void Cache::move_keys(Entry& entry, Index distance) {
  std::vector<Turn> moved = turns({}, {distance}, Side::key);
  // The keys have their gain already.
  for (Turn& turn : moved) turn = {fl(turn.cos / call().gain), fl(turn.sin / call().gain)};
  rotate_keys(entry.keys, moved);
}

void Cache::rotate_keys(std::span<Head> keys, const std::vector<Turn>& turns) {
  for (Head& key : keys) {
    rotate_head(key, turns);
    for (double& value : key) value = rounded(stored_type_, value);
  }
}

}  // namespace ropecheck::plain
