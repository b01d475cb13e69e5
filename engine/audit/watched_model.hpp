// A transformers model in a Python process, and what its attention layers are handed.
#pragma once

#include <map>

#include "harness/cases/finding.hpp"
#include "harness/processes/python_helper.hpp"

namespace ropecheck::audit {

/// What a layer hands to attention, as [rows, tokens, heads, channels]. With a cache, k and v have
/// the stored tokens too.
struct AttentionInputs {
  Tensor q;
  Tensor k;
  Tensor v;
};

struct WatchedLayer {
  std::string name;
  std::optional<Index> index;
  std::string type;  ///< As the model's own config has it.
  /// One token's, which are those of every token before the rotation.
  AttentionInputs unrotated;
  /// Or else `unrotated` is the result at position 0, with any gain in it.
  bool shows_gain = false;
  std::vector<Tensor> projections;  ///< Their results for that token, each as one head.
};

struct ModelTraits {
  bool generates = false;
  bool has_cache = false;
  bool takes_positions = false;
  bool is_emulated = false;
  std::string config;       ///< Its text.
  std::string config_name;  ///< Where that came from.
  std::string versions;
  std::vector<std::string> caveats;
  /// Each part that may have RoPE and cannot be watched, with the reason.
  std::vector<std::array<std::string, 2>> unwatched;
  /// Each part that a scenario does not reach, with the reason.
  std::vector<std::array<std::string, 2>> left_out;
};
JSON_FIELDS(ModelTraits, ALWAYS(generates, has_cache, takes_positions, is_emulated, config,
                                config_name, versions, caveats, unwatched, left_out));

/// What came of a scenario.
struct Sighting {
  /// By layer, for each of the scenario's calls.
  std::map<std::string, std::vector<AttentionInputs>> inputs;
  std::optional<std::string> declined;  ///< The model cannot be driven so, for no fault of RoPE.
  std::optional<Failure> failure;       ///< Its rotary code raised, or its process died.
  std::string failed_layer;             ///< Where it raised, if in a layer.
  Index launches = 0;
};

class WatchedModel {
 public:
  /// Throws InputError.
  WatchedModel(PythonHelper& helper, const Json& how_to_load, const std::string& name,
               Seconds timeout);

  const ModelTraits& traits() const { return traits_; }
  const std::vector<WatchedLayer>& layers() const { return layers_; }
  bool is_lost() const { return is_lost_; }

  /// From the state that the model was found in. Throws InputError if it hangs.
  Sighting run(const Scenario& scenario);

 private:
  AttentionInputs inputs_at(const Json& places) const;
  Sighting sighting_from(const Json& answer, const Scenario& scenario) const;

  PythonHelper& helper_;
  Seconds timeout_;
  ModelTraits traits_;
  std::vector<WatchedLayer> layers_;
  bool is_lost_ = false;
};

}  // namespace ropecheck::audit
