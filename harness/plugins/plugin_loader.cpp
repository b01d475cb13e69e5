#include "harness/plugins/plugin_loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "harness/cases/c_enums.hpp"
#include "harness/features/feature.hpp"
#include "harness/kinds/kind.hpp"
#include "harness/plugins/c_spec.hpp"

namespace ropecheck {
namespace {

/// A plug-in is of no use without this much.
constexpr std::size_t kSmallestPlugin = offsetof(ropecheck_plugin, precision);
constexpr std::size_t kLargestPlugin = 4096;

void read_specs(const ropecheck_plugin& plugin, Declaration& d) {
  d.pairings = members<Pairing>(plugin.pairings, "pairings");
  if (plugin.schedules != nullptr) {
    std::vector<std::string> schedules;
    boost::split(schedules, plugin.schedules, [](char c) { return c == ','; });
    d.schedules.clear();
    for (const std::string& text : schedules)
      d.schedules.push_back(parse_name<ScheduleKind>(boost::trim_copy(text), "schedule"));
  }
  if (plugin.windows != 0) d.windows = members<Window>(plugin.windows, "windows");
  if (plugin.signs != 0) d.signs = members<Sign>(plugin.signs, "signs");
  if (plugin.axes != 0) d.axes = members<Axes>(plugin.axes, "axes");
  d.axis_counts = listed(plugin.axis_counts);
  d.head_dims = listed(plugin.head_dims);
  d.rotary_dims = listed(plugin.rotary_dims);
  if (plugin.spec != nullptr) d.spec = spec_of(*plugin.spec);
  d.partial = plugin.partial != 0;
  d.gain = choice<GainPlace>(plugin.gain, "gain");
}

void read_limits(const ropecheck_plugin& plugin, Declaration& d) {
  d.empty = choice<Empty>(plugin.empty, "empty");
  d.max_batch = plugin.max_batch;
  d.max_tokens = plugin.max_tokens;
  d.max_heads = plugin.max_heads;
  if (plugin.token_multiple != 0) d.token_multiple = plugin.token_multiple;
}

}  // namespace

const ropecheck_plugin* open_plugin(const std::filesystem::path& path) {
  // An absolute path, so that the loader does not search the system's folders for it.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError(dlerror());
  void* entry = dlsym(library, "ropecheck_entry");
  if (entry == nullptr) throw InputError("it does not export ropecheck_entry");
  return reinterpret_cast<decltype(&ropecheck_entry)>(entry)();
}

ropecheck_plugin at_current_size(const ropecheck_plugin* plugin) {
  if (plugin == nullptr) throw InputError("ropecheck_entry returned NULL");
  if (plugin->abi_version != ROPECHECK_ABI_VERSION) {
    throw InputError(fmt::format("its ABI version is {}, and this release needs {}{}",
                                 plugin->abi_version, ROPECHECK_ABI_VERSION,
                                 plugin->abi_version == 0 ? " (add ROPECHECK_PLUGIN_HEADER)" : ""));
  }
  const std::size_t size = plugin->struct_size;
  if (size < kSmallestPlugin || size > kLargestPlugin) {
    throw InputError(fmt::format("its struct_size of {} is not a ropecheck_plugin's", size));
  }
  ropecheck_plugin current{};
  const std::size_t known = std::min(size, sizeof current);
  std::memcpy(&current, plugin, known);
  const auto* bytes = reinterpret_cast<const char*>(plugin);
  if (std::any_of(bytes + known, bytes + size, std::identity{})) {
    throw InputError("it declares something that only a later release of ropecheck knows");
  }
  return current;
}

Declaration declaration_of(const ropecheck_plugin& plugin) {
  if ((plugin.rotate == nullptr) == (plugin.append == nullptr)) {
    throw InputError("it must set exactly one of rotate and append");
  }
  Declaration d;
  read_specs(plugin, d);
  read_limits(plugin, d);
  if (plugin.dtypes != 0) d.dtypes = members<DType>(plugin.dtypes, "dtypes");
  if (plugin.precision != nullptr) d.precision = parse_precision(plugin.precision);
  d.min_position = plugin.min_position;
  if (plugin.max_position != 0) d.max_position = plugin.max_position;
  d.built_once = plugin.built_once != 0;
  d.validates = plugin.validates != 0;
  d.tensors = choice<Tensors>(plugin.tensors, "tensors");
  d.angles = choice<AngleForm>(plugin.angles, "angles");
  d.table_dtypes = members<DType>(plugin.table_dtype, "table_dtype");
  d.table_layout = choice<TableLayout>(plugin.table_layout, "table_layout");
  d.positions = choice<Sharing>(plugin.positions, "positions");
  d.position_form = choice<PositionForm>(plugin.position_form, "position_form");
  if (plugin.index_bits != 0) d.index_bits = plugin.index_bits;
  d.layout = choice<Layout>(plugin.layout, "layout");
  d.strides = choice<Strides>(plugin.strides, "strides");
  if (plugin.alignment != 0) d.alignment = plugin.alignment;
  d.in_place = choice<InPlace>(plugin.in_place, "in_place");
  d.device = choice<Device>(plugin.device, "device");
  if (plugin.versions != nullptr) d.versions = plugin.versions;
  for (const Feature* feature : all_features()) feature->read(plugin, d);
  for (const TargetKind* kind : all_kinds()) kind->read(plugin, d);
  validate(d);
  return d;
}

}  // namespace ropecheck
