// From a model's files to the rotation of each type of layer. docs/configs.md gives the rules.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reference/grid.hpp"
#include "reference/spec.hpp"

namespace ropecheck {

/// What the user says in place of the file, or where the file is silent.
struct Overrides {
  std::optional<int> head_dim;
  std::optional<int> rotary_dim;
  std::optional<double> base;
  std::optional<Pairing> pairing;
  std::optional<Window> window;
  std::optional<Sign> sign;
  std::optional<Axes> axes;
  /// Another reading of the file's parameters, or `default` to leave them out.
  std::optional<ScheduleKind> schedule;
  std::optional<std::int64_t> max_position_embeddings;
  /// Keeps just this type of layer. The vision tower is read only when it is named, as "vision".
  std::optional<std::string> layer_type;
  /// As in a Spec. `widths` implies split axes, and `axis_of` mapped ones.
  std::vector<int> sections;
  std::vector<int> widths;
  std::vector<int> axis_of;
  /// RoPE keys that cannot be followed, and that the user says may be left out.
  std::vector<std::string> ignore_key;

  bool names_axes() const { return axes || !widths.empty() || !axis_of.empty(); }
  bool operator==(const Overrides&) const = default;
};

struct Layer {
  std::string type;  ///< "default" where all layers are alike.
  Spec spec;
  GridConvention grid;  ///< Of an image or video model that always lays out its tokens one way.
};

/// What a config says of each layer by its index.
struct LayerOrder {
  Index count = 0;                 ///< 0 if the file does not say which layers rotate.
  std::vector<std::string> types;  ///< Empty if it lists none.
  std::vector<std::string> unrotated_types;
  std::vector<Index> unrotated;
  std::vector<Index> rotated;    ///< Though their type is not.
  Index unrotated_interval = 0;  ///< The last layer of so many has no RoPE.

  /// Empty if it is not listed.
  std::string_view type_of(Index layer) const;
  bool has_rope(Index layer, std::string_view type) const;
  bool has_rope(Index layer) const { return has_rope(layer, type_of(layer)); }
};

struct Model {
  std::string model_type;
  std::vector<Layer> layers;  ///< At least one, each with a valid spec.
  /// One line for each value that the file did not give, with where it came from.
  std::vector<std::string> assumed;
  /// One line for each thing in the file that bears on RoPE and is not in a spec, and for each
  /// place where transformers would do otherwise.
  std::vector<std::string> notes;
  /// What nothing is known of, and a verdict therefore rests on: "a guessed pairing half".
  std::vector<std::string> guesses;
  LayerOrder order;
  /// Its converter may have permuted q's and k's weights, so that another pairing is right.
  bool may_be_permuted = false;
};

constexpr int kConfigDepthLimit = 64;

/// A config.json or a params.json. Throws InputError, whose message names the key but not the file.
Model read_model(std::string_view config_json, const Overrides& overrides = {});

/// `source` is a model's file or folder, or else a preset, or else a name in the local Hugging Face
/// cache. Throws InputError.
Model load_model(const std::string& source, const Overrides& overrides = {});

struct Preset {
  std::string_view name;
  std::string_view config_json;
};

/// The configs in corpus/presets/, which the build embeds, in order of name.
std::span<const Preset> presets();

}  // namespace ropecheck
