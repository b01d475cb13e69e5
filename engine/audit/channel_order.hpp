// How a layer moves the rotated channels of a head between its projection and attention. Scores do
// not depend on that, but the pairing is about the projection's channels: the weights were trained
// so.
#pragma once

#include "engine/audit/watched_model.hpp"
#include "reference/normal_form.hpp"

namespace ropecheck::audit {

/// The channels that are a plane under `projected` reach attention as that plane under `attended`.
struct ChannelOrder {
  Pairing projected = Pairing::half;
  Pairing attended = Pairing::half;

  bool operator==(const ChannelOrder&) const = default;

  Tensor as_projected(const Spec& spec, Tensor x) const {
    return with_pairing(spec, std::move(x), attended, projected);
  }
  Index attended_channel(Spec spec, Index channel) const {
    spec.pairing = projected;
    return channel_under(spec, channel, attended);
  }
};

/// The one that the spec's pairing implies.
ChannelOrder usual_order(const Spec& spec);

/// By finding the first head of `unrotated` in a projection's result, up to a factor. Nothing if no
/// order does, or several.
std::optional<ChannelOrder> seen_order(const Spec& spec, const Tensor& unrotated,
                                       const std::vector<Tensor>& projections);

}  // namespace ropecheck::audit
