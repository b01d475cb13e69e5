#include "reference/io/gguf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "reference/spec.hpp"

namespace ropecheck {
namespace {

using Count = std::uint64_t;

constexpr Count kGgufHeaderLimit = Count{256} << 20U;
constexpr Count kGgufKeyLimit = 4096;
constexpr Count kGgufTensorLimit = 1 << 20;
constexpr Count kGgufNameLimit = 65535;
constexpr Count kGgufArrayLimit = 1 << 22;
constexpr int kGgufNestingLimit = 4;

enum class GgufType : std::uint32_t {
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  f32,
  flag,
  text,
  array,
  u64,
  i64,
  f64
};

/// Reads numbers in the file's byte order, and never past its end.
class GgufCursor {
 public:
  explicit GgufCursor(std::istream& stream) : stream_(stream) {
    const std::streamoff size = stream.seekg(0, std::ios::end).tellg();
    require(size >= 0, "it is not a regular file");
    size_ = size;
    seek(0);
  }

  Count size() const { return size_; }
  Count offset() const { return offset_; }
  void swap_bytes() { is_swapped_ = true; }

  void seek(Count offset) {
    stream_.seekg(static_cast<std::streamoff>(offset));
    offset_ = offset;
  }

  void require_header_within_limit() const {
    require(offset_ <= kGgufHeaderLimit, "its header is larger than the limit of 256 MiB");
  }

  void skip(Count bytes) {
    claim(bytes);
    require_header_within_limit();
    stream_.ignore(static_cast<std::streamsize>(bytes));
  }

  std::string bytes(Count count) {
    claim(count);
    std::string read(count, '\0');
    require(!!stream_.read(read.data(), std::ssize(read)), "it cannot be read to its end");
    return read;
  }

  template <class T>
  T number() {
    std::array<char, sizeof(T)> raw{};
    std::ranges::copy(bytes(sizeof(T)), raw.begin());
    if (is_swapped_) std::reverse(raw.begin(), raw.end());
    return std::bit_cast<T>(raw);
  }

  Count count(std::string_view what, Count limit) {
    const auto value = number<Count>();
    if (value > limit)
      throw InputError(fmt::format("it claims {} {}, and the limit is {}", value, what, limit));
    return value;
  }

  std::string name() { return bytes(count("bytes in a name", kGgufNameLimit)); }

 private:
  void claim(Count bytes) {
    if (offset_ > size_ || bytes > size_ - offset_)
      throw InputError(
          fmt::format("it is truncated: it ends at byte {}, within its header", size_));
    offset_ += bytes;
  }

  std::istream& stream_;
  Count size_ = 0;
  Count offset_ = 0;
  bool is_swapped_ = false;
};

Json read_gguf_value(GgufCursor& file, GgufType type, int depth);

/// A list that is longer than any of RoPE's, or that holds text, becomes its length in words.
Json read_gguf_array(GgufCursor& file, int depth) {
  require(depth < kGgufNestingLimit, "its arrays are nested too deep");
  const auto type = file.number<GgufType>();
  const Count count = file.count("items in an array", kGgufArrayLimit);
  const bool is_kept = count <= kHeadDimLimit && type != GgufType::text && type != GgufType::array;
  Json items = is_kept ? Json::array() : Json(fmt::format("an array of {}", count));
  for (Count i = 0; i < count; ++i) {
    if (type == GgufType::text) {
      file.skip(file.number<Count>());
    } else if (Json item = read_gguf_value(file, type, depth + 1); is_kept) {
      items.push_back(std::move(item));
    }
  }
  file.require_header_within_limit();
  return items;
}

Json read_gguf_text(GgufCursor& file) {
  const auto length = file.number<Count>();
  if (length <= kGgufNameLimit) return file.bytes(length);
  file.skip(length);
  return "a long text";
}

Json read_gguf_value(GgufCursor& file, GgufType type, int depth) {
  switch (type) {
    case GgufType::u8:
      return file.number<std::uint8_t>();
    case GgufType::i8:
      return file.number<std::int8_t>();
    case GgufType::u16:
      return file.number<std::uint16_t>();
    case GgufType::i16:
      return file.number<std::int16_t>();
    case GgufType::u32:
      return file.number<std::uint32_t>();
    case GgufType::i32:
      return file.number<std::int32_t>();
    case GgufType::f32:
      return file.number<float>();
    case GgufType::flag:
      return file.number<std::uint8_t>() != 0;
    case GgufType::text:
      return read_gguf_text(file);
    case GgufType::array:
      return read_gguf_array(file, depth);
    case GgufType::u64:
      return file.number<std::uint64_t>();
    case GgufType::i64:
      return file.number<std::int64_t>();
    case GgufType::f64:
      return file.number<double>();
  }
  throw InputError(fmt::format("it has a value of unknown type {}", static_cast<unsigned>(type)));
}

struct GgufTensor {
  std::string name;
  double elements = 1;
  std::uint32_t type = 0;
  Count offset = 0;

  /// For a type that is newer than this table, no more than a bit for each element.
  double least_bytes() const {
    // By ggml's type number: the bytes of 256 elements.
    static const std::map<std::uint32_t, double> kBlockBytes{
        {0, 1024},  {1, 512},   {2, 144},  {3, 160},  {6, 176},  {7, 192},  {8, 272},  {10, 84},
        {11, 110},  {12, 144},  {13, 176}, {14, 210}, {15, 292}, {16, 66},  {17, 74},  {18, 98},
        {19, 50},   {20, 144},  {21, 110}, {22, 82},  {23, 136}, {24, 256}, {25, 512}, {26, 1024},
        {27, 2048}, {28, 2048}, {29, 56},  {30, 512}, {34, 54},  {35, 66},  {39, 136}, {40, 144}};
    const auto found = kBlockBytes.find(type);
    return elements / 256 * (found == kBlockBytes.end() ? 32 : found->second);
  }
};

GgufTensor read_gguf_tensor(GgufCursor& file) {
  GgufTensor tensor{.name = file.name()};
  const auto rank = file.number<std::uint32_t>();
  require(rank <= 8, "it has a tensor of more than 8 dimensions");
  for (std::uint32_t i = 0; i < rank; ++i)
    tensor.elements *= static_cast<double>(file.number<Count>());
  tensor.type = file.number<std::uint32_t>();
  tensor.offset = file.number<Count>();
  file.require_header_within_limit();
  return tensor;
}

Json read_gguf_factors(GgufCursor& file, const GgufTensor& tensor, Count data_start) {
  if (tensor.type != 0 || tensor.elements > kHeadDimLimit) {
    throw InputError(fmt::format("tensor {} must be f32, with at most {} elements",
                                 excerpt(tensor.name), kHeadDimLimit));
  }
  file.seek(data_start + tensor.offset);
  Json factors = Json::array();
  for (int i = 0; i < tensor.elements; ++i) factors.push_back(file.number<float>());
  return factors;
}

void read_gguf_version(GgufCursor& file) {
  require(file.bytes(kGgufMagic.size()) == kGgufMagic, "it does not begin with GGUF");
  auto version = file.number<std::uint32_t>();
  // Big-endian files show their byte order only here.
  if (version == 0x02000000 || version == 0x03000000) {
    file.swap_bytes();
    version >>= 24U;
  }
  if (version != 2 && version != 3)
    throw InputError(fmt::format("its GGUF version is {}, and 2 and 3 are known", version));
}

void add_gguf_key(Json& keys, const std::string& key, Json value) {
  require(keys.size() < kGgufKeyLimit, "it has too many keys");
  if (!keys.emplace(key, std::move(value)).second)
    throw InputError(fmt::format("it has {} twice", excerpt(key)));
}

}  // namespace

Json parse_gguf(std::istream& stream) {
  GgufCursor file(stream);
  read_gguf_version(file);
  const Count tensor_count = file.count("tensors", kGgufTensorLimit);
  const Count key_count = file.count("keys", kGgufKeyLimit);
  Json keys = Json::object();
  for (Count i = 0; i < key_count; ++i) {
    const std::string key = file.name();
    Json value = read_gguf_value(file, file.number<GgufType>(), 0);
    if (!key.starts_with("tokenizer.")) add_gguf_key(keys, key, std::move(value));
    file.require_header_within_limit();
  }
  std::vector<GgufTensor> wanted;
  double data_bytes = 0;
  for (Count i = 0; i < tensor_count; ++i) {
    GgufTensor tensor = read_gguf_tensor(file);
    data_bytes = std::max(data_bytes, static_cast<double>(tensor.offset) + tensor.least_bytes());
    if (tensor.name.find("rope_f") != std::string::npos) wanted.push_back(std::move(tensor));
  }
  const Json alignment = keys.value("general.alignment", Json(32U));
  require(alignment.is_number_unsigned() && std::has_single_bit(alignment.get<Count>()) &&
              alignment <= kGgufHeaderLimit,
          "general.alignment must be a power of 2");
  const auto step = alignment.get<Count>();
  const Count data_start = (file.offset() + step - 1) / step * step;
  const double end = static_cast<double>(data_start) + data_bytes;
  if (tensor_count > 0 && !(end <= static_cast<double>(file.size()))) {
    throw InputError(fmt::format("it is truncated: it has {} bytes, and its tensors need {:.0f}",
                                 file.size(), end));
  }
  for (const GgufTensor& tensor : wanted)
    add_gguf_key(keys, tensor.name, read_gguf_factors(file, tensor, data_start));
  return keys;
}

}  // namespace ropecheck
