// The readers of each part of a layer's spec, in the order in which they depend on one another.
#pragma once

#include "reference/config/layer_config.hpp"

namespace ropecheck::config {

/// The size of a head of ordinary attention, by the file or its model type.
std::optional<int> stated_head_dim(LayerConfig& source);

/// Multi-head latent attention (MLA): a head is an unrotated part, and then a rotated one.
bool is_latent(const LayerConfig& source);

/// Sets head_dim and rotary_dim. The proportional schedule spans the head, and takes the fraction
/// for itself.
void read_sizes(LayerConfig& source, bool proportional, Spec& spec);

/// partial_rotary_factor, or 1.
double read_fraction(LayerConfig& source);

double read_base(LayerConfig& source);

/// The top-level key in which transformers looks for this layer's base.
std::string base_key(const LayerKeys& layer);

/// The schedule that `rope_type` or `type` names, and the variant that its keys call for. A name
/// that is unknown or contradicted is an error, or nothing if --schedule stands in for it.
std::optional<ScheduleKind> stated_schedule(LayerConfig& source);

/// `stated` is the file's kind, and --schedule may ask for another. Needs the spec's sizes and
/// max_position_embeddings.
Schedule read_schedule(LayerConfig& source, std::optional<ScheduleKind> stated, const Spec& spec);

/// Whether the key has a known meaning among the RoPE parameters.
bool is_block_key(std::string_view key);

/// Notes each key of the layer's blocks that the schedule has no use for. An unknown key, or a
/// parameter of a schedule with no name, is an error unless --schedule has set the file's aside.
void account_for_block_keys(LayerConfig& source, bool set_aside, ScheduleKind kind);

/// Sets pairing, window and sign, which a file seldom states. Needs the sizes.
void read_arrangement(LayerConfig& source, Spec& spec);

/// Sets the axes, and the list that goes with them. Needs the sizes.
void read_axes(LayerConfig& source, Spec& spec);

GridConvention read_grid(LayerConfig& source, const Spec& spec);

}  // namespace ropecheck::config
