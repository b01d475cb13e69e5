// Tensors beside q, k and v, and buffers that several share: a gate, MLA's unrotated parts, packed
// QKV. They have no parameters, and staging lays them out.
#include "harness/cases/c_enums.hpp"
#include "harness/features/feature.hpp"

namespace ropecheck {
namespace {

void validate_nope(const Declaration& d) {
  if (d.nope.empty()) {
    return require(d.nope_outputs == NopeOutputs::joined, "nope_outputs needs q_nope or k_nope");
  }
  const bool of_k = std::ranges::count(d.nope, Nope::k) > 0;
  require(d.has_unrotated_channels() && (d.head_dims.empty() || std::ranges::min(d.head_dims) > 2),
          "q_nope and k_nope are the unrotated channels; declare partial, or a spec that has some");
  require(!of_k || d.takes_k(), "k_nope needs k");
  require(!d.writes_cache() || std::ranges::count(d.nope, d.takes_k() ? Nope::k : Nope::q) > 0,
          "a cache holds whole heads; take k_nope");
  require(d.norm == NormKind::none,
          "a norm needs whole heads; take them in q and k, without q_nope and k_nope");
  require(d.in_place == InPlace::never || d.nope_outputs != NopeOutputs::joined,
          "a joined output cannot be in place; declare nope_outputs none");
  require(d.packed == Packed::none && !d.gate,
          "q_nope and k_nope go with neither a gate nor a packed buffer");
}

class SideTensorsFeature final : public StandingFeature {
 public:
  SideTensorsFeature()
      : StandingFeature(
            {.name = "side tensors", .part = FeaturePart::types, .is_specialised = true}) {}

  void read(const ropecheck_plugin& plugin, Declaration& d) const override {
    d.gate = plugin.gate != 0;
    d.packed = choice<Packed>(plugin.packed, "packed");
    d.nope = members<Nope>(plugin.nope, "nope");
    d.nope_outputs = choice<NopeOutputs>(plugin.nope_outputs, "nope_outputs");
    d.shared_key = plugin.shared_key != 0;
  }
  void validate(const Declaration& d) const override {
    require(d.packed != Packed::qkv || (d.takes_v() && d.layout != Layout::bsd),
            "a packed qkv needs q, k and v, in a layout with heads");
    require(d.packed != Packed::q_gate || d.gate, "a packed q_gate needs a gate");
    require(!d.shared_key || d.takes_k(), "shared_key needs k");
    validate_nope(d);
  }
  bool is_declared(const Declaration& d) const override {
    return d.gate || d.packed != Packed::none || !d.nope.empty();
  }

  Objection objection(const SentCall& sent) const override {
    if (sent.declaration.shared_key && sent.call.k_heads > 1) return "the key is declared shared";
    return std::nullopt;
  }
};

}  // namespace

const Feature& side_tensors_feature() {
  static const SideTensorsFeature feature;
  return feature;
}

}  // namespace ropecheck
