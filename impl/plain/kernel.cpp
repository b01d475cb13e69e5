#include "impl/plain/kernel.hpp"

#include <algorithm>
#include <stdexcept>

namespace ropecheck::plain {

void declare_every_model(ropecheck_plugin& plugin) {
  plugin.schedules = kAllSchedules;
  plugin.pairings |= ROPECHECK_INTERLEAVED_TO_HALF;
  plugin.windows = ROPECHECK_FRONT | ROPECHECK_TAIL;
  plugin.signs = ROPECHECK_FORWARD | ROPECHECK_REVERSED;
  const bool counts = plugin.append != nullptr && plugin.given_positions == 0;
  if (counts || plugin.position_form != ROPECHECK_POSITION_IDS) return;
  static constexpr std::array<std::int32_t, 4> kAxisCounts{3, 2, 4, 0};
  plugin.axis_counts = kAxisCounts.data();
  plugin.pairings |= ROPECHECK_HALF_PER_AXIS;
  plugin.axes = ROPECHECK_AXES_SINGLE | ROPECHECK_AXES_CHUNKED | ROPECHECK_AXES_INTERLEAVED |
                ROPECHECK_AXES_AXIAL | ROPECHECK_AXES_AXIAL_ALTERNATING | ROPECHECK_AXES_SPLIT |
                ROPECHECK_AXES_MAPPED;
}

void Kernel::bind(const ropecheck_plugin& plugin, const ropecheck_spec& spec) {
  plugin_ = &plugin;
  spec_ = spec;
  read_spec(spec_);
  decays_ = is(spec_.schedule, "xpos");
}

void Kernel::begin(const ropecheck_call& call) {
  call_ = &call;
  scaling_.reset();
  const bool resets = is(spec_.variant, "ratchet") && call.seq_len < spec_.max_position_embeddings;
  longest_ = resets ? 0 : std::max(longest_, call.seq_len);
}

const char* Kernel::spec_problem() const {
  if (spec_.rotary_dim % 2 != 0) return "rotary_dim is odd";
  return spec_.rotary_dim > spec_.head_dim ? "rotary_dim exceeds head_dim" : nullptr;
}

int Kernel::rotate() {
  const Tensor* table = position_table();
  for (Index row = 0; row < rows(); ++row) {
    for (Index token = 0; token < tokens(row); ++token) {
      const Site site{row, token};
      Positions at{};
      for (int axis = 0; axis < call_->spec->axis_count; ++axis) {
        at.at(axis) = position({row, token, 0, axis});
        if (table != nullptr && table_row(at.at(axis), table->shape[0]) < 0) {
          return ropecheck_say(call_->message, ROPECHECK_ERROR, "a position is outside the table");
        }
      }
      rotate_token(site, at);
    }
  }
  return ROPECHECK_OK;
}

void Kernel::rotate_token(Site token, const Positions& at) {
  std::vector<Turn> token_turns = turns(token, at, Side::query);
  rotate_heads(*call_->q, *call_->q_out, token, token_turns);
  if (call_->k != nullptr) {
    if (decays_) token_turns = turns(token, at, Side::key);
    rotate_heads(*call_->k, *call_->k_out, token, token_turns);
  }
  if (call_->v != nullptr) copy_values(token, token_turns);
}

Index Kernel::rows() const {
  if (plugin_->layout == ROPECHECK_THD) return call_->cu_seqlens->shape[0] - 1;
  return call_->q->shape[plugin_->layout == ROPECHECK_SBHD ? 1 : 0];
}

Index Kernel::tokens(Index row) const {
  if (plugin_->layout == ROPECHECK_THD) return packed_token({row + 1}) - packed_token({row});
  if (plugin_->layout == ROPECHECK_SBHD) return call_->q->shape[0];
  return call_->q->shape[plugin_->layout == ROPECHECK_BHSD ? 2 : 1];
}

Index Kernel::heads(const Tensor& tensor) const {
  if (plugin_->layout == ROPECHECK_BSD) return 1;
  return tensor.shape[plugin_->layout == ROPECHECK_BHSD ? 1 : tensor.ndim - 2];
}

const Tensor& Kernel::row_starts() const {
  return call_->cu_seqlens_padded != nullptr ? *call_->cu_seqlens_padded : *call_->cu_seqlens;
}

Index Kernel::packed_token(Site site) const {
  return ropecheck_index_at(&row_starts(), site.row, 0) / call_->ranks + site.token;
}

Index Kernel::step(Site site) {
  const Index count = tokens(site.row);
  if (plugin_->sharding != ROPECHECK_SHARDING_ZIGZAG || call_->ranks == 1)
    return call_->rank * count + site.token;
  if (site.token < count / 2) return call_->rank * count / 2 + site.token;
  return call_->ranks * count - call_->rank * count / 2 - (count - site.token);
}

Index Kernel::position(Site site) {
  if (call_->offsets != nullptr)
    return ropecheck_index_at(call_->offsets, site.row, 0) + step(site);
  if (call_->positions == nullptr) return step(site);
  const void* entry = position_entry(site);
  return call_->positions->dtype.bits == 32 ? *static_cast<const std::int32_t*>(entry)
                                            : *static_cast<const Index*>(entry);
}

const void* Kernel::position_entry(Site site) const {
  Tensor ids = *call_->positions;
  if (call_->spec->axis_count > 1) {
    ids.data = ropecheck_at(&ids, site.axis, 0, 0, 0);
    --ids.ndim;
    ++ids.strides;
  }
  return ids.ndim == 1 ? ropecheck_at(&ids, packed_token(site), 0, 0, 0)
                       : ropecheck_at(&ids, site.row, site.token, 0, 0);
}

double Kernel::coordinate(Index position, int /*axis*/) { return static_cast<double>(position); }

Index Kernel::length() {
  return is(spec_.variant, "ratchet") || is(spec_.variant, "flash") ? longest_ : call_->seq_len;
}

double Kernel::rung(double base, int index, int count) {
  const double exponent = static_cast<double>(index) / count;
  if (angle_type() == ROPECHECK_F64) return 1 / std::pow(base, exponent);
  return 1 / std::pow(static_cast<float>(base), static_cast<float>(exponent));
}

const Scaling& Kernel::scaling() {
  if (!scaling_) {
    ropecheck_spec spec = spec_;
    spec.base = base();
    scaling_ = scaling_of(spec, length(), angle_type(), std::bind_front(&Kernel::rung, this));
  }
  return *scaling_;
}

double Kernel::gain(int plane, Index position, Side side) {
  if (call_->cos != nullptr) return 1;
  if (!decays_) {
    return plugin_->angles == ROPECHECK_FROM_SPEC ? scaling().gain
                                                  : rounded(angle_type(), call_->gain);
  }
  const double of_queries = xpos_gain(spec_, length(), angle_type(), plane, position);
  return side == Side::query ? of_queries : rounded(angle_type(), 1 / of_queries);
}

double Kernel::frequency(int plane) {
  if (call_->frequencies == nullptr) return scaling().frequencies[plane];
  return rounded(angle_type(),
                 read(ROPECHECK_F64, ropecheck_at(call_->frequencies, plane, 0, 0, 0)));
}

double Kernel::angle(Index position, int plane) {
  const Type type = angle_type();
  return rounded(type,
                 rounded(type, coordinate(position, axis_of(spec_, plane))) * frequency(plane));
}

Turn Kernel::trig(double angle) {
  if (angle_type() == ROPECHECK_F64) return {std::cos(angle), std::sin(angle)};
  return {std::cos(static_cast<float>(angle)), std::sin(static_cast<float>(angle))};
}

const Tensor* Kernel::position_table() const {
  return plugin_->angles == ROPECHECK_FROM_TABLE ? call_->cos : call_->angles;
}

Index Kernel::table_row(Index position, Index rows) {
  return position >= 0 && position < rows ? position : -1;
}

double Kernel::table_entry(const Tensor& table, Site site, Index position, int plane) {
  const bool doubled = plugin_->table_layout == ROPECHECK_TABLE_DOUBLED;
  const int column = doubled && !permutes() ? channels(plane).second - first_rotated() : plane;
  if (table.ndim == 3) {
    return read(ropecheck_dtype(&table), ropecheck_at(&table, site.row, site.token, column, 0));
  }
  const Index row =
      position_table() != nullptr ? table_row(position, table.shape[0]) : packed_token(site);
  return read(ropecheck_dtype(&table), ropecheck_at(&table, row, column, 0, 0));
}

Turn Kernel::turn(Site site, Index position, int plane) {
  if (call_->cos != nullptr) {
    return {table_entry(*call_->cos, site, position, plane),
            table_entry(*call_->sin, site, position, plane)};
  }
  return trig(call_->angles != nullptr ? table_entry(*call_->angles, site, position, plane)
                                       : angle(position, plane));
}

std::vector<Turn> Kernel::turns(Site site, const Positions& positions, Side side) {
  const bool backward = inverse() != (spec_.sign == ROPECHECK_REVERSED);
  std::vector<Turn> result;
  result.reserve(planes());
  for (int plane = 0; plane < planes(); ++plane) {
    const Index position = positions.at(axis_of(spec_, plane));
    Turn forward = turn(site, position, plane);
    if (const double factor = gain(plane, position, side); factor != 1) {
      forward = {rounded(angle_type(), forward.cos * factor),
                 rounded(angle_type(), forward.sin * factor)};
    }
    result.push_back({fl(forward.cos), fl(backward ? -forward.sin : forward.sin)});
  }
  return result;
}

bool Kernel::permutes() const { return spec_.pairing == ROPECHECK_INTERLEAVED_TO_HALF; }

int Kernel::first_rotated() const {
  return spec_.window == ROPECHECK_TAIL ? spec_.head_dim - spec_.rotary_dim : 0;
}

Pair<int> Kernel::channels(int plane) const {
  const int first = first_rotated() + plane;
  if (spec_.pairing == ROPECHECK_HALF) return {first, first + planes()};
  if (spec_.pairing == ROPECHECK_INTERLEAVED || permutes())
    return {first + plane, first + plane + 1};
  if (spec_.pairing != ROPECHECK_HALF_PER_AXIS)
    throw std::invalid_argument("the plain kernel does not know this pairing");
  const int skipped = axis_of(spec_, plane) * planes() / 2;
  return {first + skipped, first + skipped + planes() / 2};
}

Head Kernel::reordered(const Head& head, bool back) const {
  Head result = head;
  for (int i = 0; i < spec_.rotary_dim; ++i) {
    const int interleaved = first_rotated() + i;
    const int half = first_rotated() + i / 2 + i % 2 * planes();
    result[back ? interleaved : half] = head[back ? half : interleaved];
  }
  return result;
}

Pair<double> Kernel::rotate_pair(Pair<double> x, Turn turn) {
  return {fl(fl(x.first * turn.cos) - fl(x.second * turn.sin)),
          fl(fl(x.first * turn.sin) + fl(x.second * turn.cos))};
}

void Kernel::rotate_head(Head& head, const std::vector<Turn>& turns) {
  for (int plane = 0; plane < planes(); ++plane) {
    const auto [first, second] = channels(plane);
    const Pair<double> y = rotate_pair({fl(head[first]), fl(head[second])}, turns[plane]);
    head[first] = y.first;
    head[second] = y.second;
  }
}

Head Kernel::turned(Head head, const std::vector<Turn>& turns) {
  if (permutes() && inverse()) head = reordered(head, true);
  rotate_head(head, turns);
  return permutes() && !inverse() ? reordered(head, false) : head;
}

double Kernel::quantised(Type type, double value, int /*channel*/) {
  return saturated(type, fl(fl(value) * fl(call_->output_scale)));
}

void* Kernel::address(const Tensor& tensor, Site site, int channel) {
  switch (plugin_->layout) {
    case ROPECHECK_BHSD:
      return ropecheck_at(&tensor, site.row, site.head, site.token, channel);
    case ROPECHECK_SBHD:
      return ropecheck_at(&tensor, site.token, site.row, site.head, channel);
    case ROPECHECK_THD:
      return ropecheck_at(&tensor, packed_token(site), site.head, channel, 0);
    case ROPECHECK_BSD:
      return ropecheck_at(&tensor, site.row, site.token, channel, 0);
    default:
      return ropecheck_at(&tensor, site.row, site.token, site.head, channel);
  }
}

Head Kernel::load(const Tensor& tensor, Site site) {
  Head head(tensor.shape[tensor.ndim - 1]);
  const Type type = ropecheck_dtype(&tensor);
  for (int c = 0; c < std::ssize(head); ++c) head[c] = read(type, address(tensor, site, c));
  return head;
}

void Kernel::store(const Tensor& tensor, Site site, const Head& head) {
  const Type type = ropecheck_dtype(&tensor);
  for (int c = 0; c < std::ssize(head); ++c)
    write(type, address(tensor, site, c),
          tensor.dtype.bits == 8 ? quantised(type, head[c], c) : head[c]);
}

void Kernel::rotate_heads(const Tensor& from, const Tensor& to, Site token,
                          const std::vector<Turn>& turns) {
  for (Site site = token; site.head < heads(from); ++site.head)
    store(to, site, turned(load(from, site), turns));
}

void Kernel::copy_values(Site token, const std::vector<Turn>& /*turns*/) {
  if (in_place()) return;
  for (Site site = token; site.head < heads(*call_->v); ++site.head) {
    store(*call_->v_out, site, load(*call_->v, site));
  }
}

}  // namespace ropecheck::plain
