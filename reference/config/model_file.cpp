// From what the user names to the file that describes the model, and to its reader.
#include "reference/config/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "reference/config/gguf_model.hpp"
#include "reference/config/hub_cache.hpp"
#include "reference/io/files.hpp"
#include "reference/io/gguf.hpp"

namespace ropecheck {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPipelineIndex = "model_index.json";

template <class Reader>
auto naming_errors(const std::string& name, Reader read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

bool is_present(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

fs::path denoiser_config(const fs::path& pipeline) {
  const fs::path unet = pipeline / "unet/config.json";
  return is_present(unet) ? unet : pipeline / "transformer/config.json";
}

fs::path model_file_in(const fs::path& folder) {
  if (is_present(folder / kPipelineIndex)) return denoiser_config(folder);
  for (const char* name : {"config.json", "params.json"}) {
    if (is_present(folder / name)) return folder / name;
  }
  std::error_code error;
  std::vector<fs::path> ggufs(fs::directory_iterator(folder, error), {});
  std::erase_if(ggufs, [](const fs::path& path) { return path.extension() != ".gguf"; });
  if (ggufs.size() == 1) return ggufs.front();
  if (ggufs.empty()) return folder / "config.json";
  throw InputError(fmt::format("{} holds {} GGUF files; name one, such as {}", folder.string(),
                               ggufs.size(), std::ranges::min(ggufs).string()));
}

bool is_gguf(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return false;
  std::string magic(kGgufMagic.size(), '\0');
  std::ifstream(file, std::ios::binary).read(magic.data(), std::ssize(magic));
  return magic == kGgufMagic || file.extension() == ".gguf";
}

Json gguf_header(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw InputError(fmt::format("cannot read {}", file.string()));
  return naming_errors(file, [&] { return parse_gguf(stream); });
}

/// The first part of a split file has the keys, and any part may have the tensors.
Json joined_gguf_header(const fs::path& file) {
  Json header = gguf_header(file);
  const Json count = header.value("split.count", Json(0));
  if (!count.is_number_integer() || count <= 1) return header;
  const auto suffix = [&](int part) {
    return fmt::format("-{:05}-of-{:05}.gguf", part, count.get<int>());
  };
  const std::string name = file.string();
  if (!name.ends_with(suffix(1))) {
    throw InputError(
        fmt::format("{} is part of a split model; name the part that ends in {}", name, suffix(1)));
  }
  for (int part = 2; part <= count; ++part)
    header.update(gguf_header(name.substr(0, name.size() - suffix(1).size()) + suffix(part)));
  return header;
}

Model load_path(const fs::path& path, const Overrides& overrides) {
  std::error_code error;
  fs::path file = fs::is_directory(path, error) ? model_file_in(path) : path;
  if (file.filename() == kPipelineIndex) file = denoiser_config(file.parent_path());
  if (is_gguf(file)) {
    const Json header = joined_gguf_header(file);
    return naming_errors(file, [&] { return config::read_gguf_model(header, overrides); });
  }
  const std::string text = read_file(file);
  return naming_errors(file, [&] { return read_model(text, overrides); });
}

}  // namespace

Model load_model(const std::string& source, const Overrides& overrides) {
  std::error_code error;
  const auto preset = std::ranges::find(presets(), source, &Preset::name);
  if (preset != presets().end() &&
      !is_present(fs::is_directory(source, error) ? model_file_in(source) : fs::path(source))) {
    return naming_errors(source, [&] { return read_model(preset->config_json, overrides); });
  }
  if (is_present(source)) return load_path(source, overrides);
  if (const auto snapshot = config::cached_snapshot(source)) return load_path(*snapshot, overrides);
  throw InputError(fmt::format(
      "{} is no file, folder or preset, nor a model in the local Hugging Face cache; `ropecheck "
      "list presets` names the presets",
      source));
}

}  // namespace ropecheck
