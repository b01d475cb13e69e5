// The length of a header in 8 bytes, the header in JSON, and the tensors' bytes.
#include <fmt/core.h>

#include "engine/files/array.hpp"
#include "reference/io/json.hpp"

namespace ropecheck {
namespace {

/// In the order of ElementType.
constexpr auto kSafetensorsTypes =
    name_list("F64", "F32", "F16", "BF16", "F8_E4M3", "F8_E5M2", "I64", "I32");
constexpr std::uint64_t kSafetensorsHeaderLimit = 1U << 20U;

struct Entry {
  std::string dtype;
  std::vector<Index> shape;
  std::array<std::uint64_t, 2> data_offsets{};
};

JSON_FIELDS(Entry, ALWAYS(dtype, shape, data_offsets));

std::map<std::string, Entry> entries_of(const Json& header, std::size_t data_bytes) {
  if (!header.is_object()) throw InputError("its header is no JSON object");
  std::map<std::string, Entry> entries;
  std::uint64_t end = 0;
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    Entry& entry = entries[item.key()];
    read_json(item.value(), entry,
              {.key = item.key().empty() ? "a tensor" : std::string_view(item.key())});
    end = std::max({end, entry.data_offsets[0], entry.data_offsets[1]});
  }
  if (end > data_bytes)
    throw InputError(fmt::format("it is cut short by {} bytes", end - data_bytes));
  if (end < data_bytes)
    throw InputError(fmt::format("it has {} bytes after its tensors", data_bytes - end));
  return entries;
}

}  // namespace

Array parse_safetensors(std::string_view contents, const std::optional<std::string>& name) {
  std::uint64_t length = 0;
  if (contents.size() < sizeof length) throw InputError("it is cut short before its header");
  contents.copy(reinterpret_cast<char*>(&length), sizeof length);
  contents.remove_prefix(sizeof length);
  if (length > kSafetensorsHeaderLimit)
    throw InputError("it does not begin with a header of at most 1 MiB");
  if (length > contents.size()) throw InputError("it is cut short in its header");
  const std::string_view data = contents.substr(length);
  const std::map<std::string, Entry> entries =
      entries_of(parse_json(contents.substr(0, length)), data.size());
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.push_back(entry.first);
  const auto found = entries.find(chosen_tensor(names, name));
  const auto& [dtype, shape, offsets] = found->second;
  const auto* type = std::ranges::find(kSafetensorsTypes, dtype);
  if (type == kSafetensorsTypes.end()) throw_unknown("dtype", dtype, kSafetensorsTypes);
  const auto element = static_cast<ElementType>(type - kSafetensorsTypes.begin());
  const std::uint64_t bytes = checked_count(shape) * size_of(element);
  if (offsets[0] + bytes != offsets[1])
    throw InputError(fmt::format("the offsets of {} do not fit its shape and dtype", found->first));
  return {element, shape, std::string(data.substr(offsets[0], bytes))};
}

std::string format_safetensors(const std::map<std::string, Array>& arrays) {
  Json header = Json::object();
  std::string data;
  // The widest first, so that each is aligned for a reader that maps the file.
  for (const int size : {8, 4, 2, 1}) {
    for (const auto& [name, array] : arrays) {
      if (size_of(array.element) != size) continue;
      header[name] = to_json_value(
          Entry{std::string(kSafetensorsTypes.at(static_cast<std::size_t>(array.element))),
                array.shape,
                {data.size(), data.size() + array.bytes.size()}});
      data += array.bytes;
    }
  }
  std::string text = dump(header);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text + data;
}

}  // namespace ropecheck
