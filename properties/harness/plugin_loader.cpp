#include "properties/harness/plugin_loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

namespace ropecheck {
namespace {

/// A plug-in is of no use without this much.
constexpr std::size_t kSmallestPlugin = offsetof(ropecheck_plugin, precision);
constexpr std::size_t kLargestPlugin = 4096;

template <Named Enum>
Enum choice(std::int32_t value, std::string_view field) {
  if (value < 0 || value >= std::ssize(names(Enum{}))) {
    throw InputError(fmt::format("{} is {}, which is not one of its constants", field, value));
  }
  return static_cast<Enum>(value);
}

template <Named Enum>
std::vector<Enum> members(std::uint32_t set, std::string_view field) {
  if (set >> names(Enum{}).size() != 0) {
    throw InputError(fmt::format("{} is {}, which is not a set of its constants", field, set));
  }
  std::vector<Enum> result;
  for (const Enum value : all_values<Enum>()) {
    if ((set >> static_cast<unsigned>(value) & 1U) != 0) result.push_back(value);
  }
  return result;
}

template <Named Enum>
Enum sole_member(std::uint32_t set, std::string_view field) {
  if (!std::has_single_bit(set)) throw InputError(fmt::format("{} must be one constant", field));
  return members<Enum>(set, field).front();
}

void read_specs(const ropecheck_plugin& plugin, Declaration& d) {
  d.pairings = members<Pairing>(plugin.pairings, "pairings");
  if (plugin.schedules != nullptr) {
    boost::split(d.schedules, plugin.schedules, [](char c) { return c == ','; });
    for (std::string& schedule : d.schedules) boost::trim(schedule);
  }
  for (const auto* size = plugin.head_dims; size != nullptr && *size != 0; ++size) {
    d.head_dims.push_back(*size);
  }
  if (const ropecheck_spec* spec = plugin.spec) {
    d.spec = Spec{spec->head_dim, spec->rotary_dim, spec->base,
                  sole_member<Pairing>(spec->pairing, "the spec's pairing")};
  }
  d.partial = plugin.partial != 0;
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
  if (current.reserved != 0 || std::any_of(bytes + known, bytes + size, std::identity{})) {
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
  if (plugin.dtypes != 0) d.dtypes = members<DType>(plugin.dtypes, "dtypes");
  if (plugin.precision != nullptr) d.precision = parse_precision(plugin.precision);
  d.min_position = plugin.min_position;
  if (plugin.max_position != 0) d.max_position = plugin.max_position;
  d.inverse = plugin.inverse != 0;
  d.validates = plugin.validates != 0;
  d.cache = plugin.append != nullptr;
  d.truncates = plugin.truncate != nullptr;
  d.shifts = plugin.shift != nullptr;
  d.tensors = d.cache ? Tensors::qkv : choice<Tensors>(plugin.tensors, "tensors");
  d.angles = choice<AngleForm>(plugin.angles, "angles");
  if (plugin.table_dtype != 0)
    d.table_dtype = sole_member<DType>(plugin.table_dtype, "table_dtype");
  d.table_layout = choice<TableLayout>(plugin.table_layout, "table_layout");
  d.positions = choice<Sharing>(plugin.positions, "positions");
  d.position_form = choice<PositionForm>(plugin.position_form, "position_form");
  if (plugin.index_bits != 0) d.index_bits = plugin.index_bits;
  d.layout = choice<Layout>(plugin.layout, "layout");
  d.strides = choice<Strides>(plugin.strides, "strides");
  if (plugin.alignment != 0) d.alignment = plugin.alignment;
  d.in_place = choice<InPlace>(plugin.in_place, "in_place");
  d.device = choice<Device>(plugin.device, "device");
  if (d.device != Device::cpu) throw InputError("C plug-ins cannot take device memory yet");
  validate(d);
  return d;
}

}  // namespace ropecheck
