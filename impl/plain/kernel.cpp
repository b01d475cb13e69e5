#include "impl/plain/kernel.hpp"

namespace ropecheck::plain {

void Kernel::bind(const ropecheck_plugin& plugin, const ropecheck_spec& spec) {
  plugin_ = &plugin;
  spec_ = spec;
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
      const Index at = position(site);
      if (table != nullptr && table_row(at, table->shape[0]) < 0) {
        return ropecheck_say(call_->message, ROPECHECK_ERROR, "a position is outside the table");
      }
      const std::vector<Turn> token_turns = turns(site, at);
      rotate_heads(*call_->q, *call_->q_out, site, token_turns);
      if (call_->k != nullptr) rotate_heads(*call_->k, *call_->k_out, site, token_turns);
      if (call_->v != nullptr) copy_values(site, token_turns);
    }
  }
  return ROPECHECK_OK;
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

Index Kernel::packed_token(Site site) const {
  return ropecheck_index_at(call_->cu_seqlens, site.row, 0) + site.token;
}

Index Kernel::position(Site site) {
  if (call_->offsets != nullptr)
    return ropecheck_index_at(call_->offsets, site.row, 0) + site.token;
  if (call_->positions->ndim == 1)
    return ropecheck_index_at(call_->positions, packed_token(site), 0);
  return ropecheck_index_at(call_->positions, site.row, site.token);
}

double Kernel::frequency(int plane) {
  if (call_->frequencies != nullptr) {
    const void* given = ropecheck_at(call_->frequencies, plane, 0, 0, 0);
    return rounded(angle_type(), read(ROPECHECK_F64, given));
  }
  const double exponent = static_cast<double>(plane) / planes();
  if (angle_type() == ROPECHECK_F64) return 1 / std::pow(base(), exponent);
  return 1 / std::pow(static_cast<float>(base()), static_cast<float>(exponent));
}

double Kernel::angle(Index position, int plane) {
  const Type type = angle_type();
  return rounded(type, rounded(type, static_cast<double>(position)) * frequency(plane));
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
  const int column =
      plugin_->table_layout == ROPECHECK_TABLE_DOUBLED ? channels(plane).second : plane;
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

std::vector<Turn> Kernel::turns(Site site, Index position) {
  std::vector<Turn> result;
  result.reserve(planes());
  for (int plane = 0; plane < planes(); ++plane) {
    const Turn forward = turn(site, position, plane);
    result.push_back({fl(forward.cos), fl(inverse() ? -forward.sin : forward.sin)});
  }
  return result;
}

Pair<int> Kernel::channels(int plane) const {
  if (spec_.pairing == ROPECHECK_HALF) return {plane, plane + planes()};
  return {2 * plane, 2 * plane + 1};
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
  Head head(spec_.head_dim);
  const Type type = ropecheck_dtype(&tensor);
  for (int c = 0; c < spec_.head_dim; ++c) head[c] = read(type, address(tensor, site, c));
  return head;
}

void Kernel::store(const Tensor& tensor, Site site, const Head& head) {
  const Type type = ropecheck_dtype(&tensor);
  for (int c = 0; c < std::ssize(head); ++c) write(type, address(tensor, site, c), head[c]);
}

void Kernel::rotate_heads(const Tensor& from, const Tensor& to, Site token,
                          const std::vector<Turn>& turns) {
  for (Site site = token; site.head < heads(from); ++site.head) {
    Head head = load(from, site);
    rotate_head(head, turns);
    store(to, site, head);
  }
}

void Kernel::copy_values(Site token, const std::vector<Turn>& /*turns*/) {
  if (in_place()) return;
  for (Site site = token; site.head < heads(*call_->v); ++site.head) {
    store(*call_->v_out, site, load(*call_->v, site));
  }
}

}  // namespace ropecheck::plain
