// A model file of another format, said in the keys of a config.json so that the same rules and
// overrides apply to it.
#pragma once

#include "reference/config/remarks.hpp"
#include "reference/config/tower.hpp"

namespace ropecheck::config {

struct Translation {
  std::string model_type;
  /// A row as in model_types.json. Null where the format does not say how channels pair.
  Json conventions;
  /// The keys of each type of layer. Types that come out alike are read as one.
  std::vector<std::pair<std::string, Json>> layers;
  Remarks remarks;
};

/// `original` is what was translated. A RoPE key of it that was not read is refused.
Model read_translation(Translation&& translation, const Section& original,
                       const Overrides& overrides);

/// Copies a value under another name, if there is one.
template <class T>
void put(Json& keys, std::string_view key, const std::optional<T>& value) {
  if (value) keys[std::string(key)] = *value;
}

/// Llama 3.1's, which Meta's and llama.cpp's files imply and do not spell out.
Json llama3_parameters(double factor, double high_freq_factor);

}  // namespace ropecheck::config
