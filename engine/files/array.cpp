#include "engine/files/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reference/io/files.hpp"

namespace ropecheck {

static_assert(std::endian::native == std::endian::little);

namespace {

std::string_view how_to_convert(const std::filesystem::path& file) {
  constexpr std::array kPickles{".pt", ".pth", ".pkl", ".pickle", ".ckpt"};
  if (std::ranges::count(kPickles, file.extension()) > 0) {
    return "A pickle can run code, so it is never read. Convert it in Python: "
           "safetensors.torch.save_file({'x': torch.load(FILE, map_location='cpu', "
           "weights_only=True).contiguous()}, 'x.safetensors')";
  }
  return "A raw dump has no dtype or shape. Convert it in Python: numpy.save('x.npy', "
         "numpy.fromfile(FILE, DTYPE).reshape(SHAPE)), with ml_dtypes.bfloat16 for bf16";
}

}  // namespace

Index checked_count(std::span<const Index> shape) {
  if (shape.size() > kArrayRankLimit)
    throw InputError(fmt::format("it has more than {} axes", kArrayRankLimit));
  Index nonempty = 1;
  for (const Index size : shape) {
    if (size < 0 || size > kArrayElementLimit / nonempty) {
      throw InputError(
          fmt::format("its shape [{}] is negative or has more than the limit of {} elements",
                      fmt::join(shape, ", "), kArrayElementLimit));
    }
    nonempty *= std::max<Index>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : nonempty;
}

Array gathered(const Array& array, std::vector<Index> shape, std::span<const Index> strides) {
  const Index size = size_of(array.element);
  const Index count = checked_count(shape);
  Array result{array.element, std::move(shape), std::string(count * size, '\0')};
  std::vector<Index> index(result.shape.size());
  for (Index i = 0, source = 0; i < count; ++i) {
    std::copy_n(&array.bytes[source * size], size, &result.bytes[i * size]);
    for (Index axis = std::ssize(index) - 1; axis >= 0; --axis) {
      source += strides[axis];
      if (++index[axis] < result.shape[axis]) break;
      source -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
  return result;
}

std::string chosen_tensor(std::span<const std::string> names,
                          const std::optional<std::string>& name) {
  if (names.empty()) throw InputError("it holds no tensor");
  if (!name && names.size() == 1) return names.front();
  if (name && std::ranges::count(names, *name) > 0) return *name;
  if (name) throw_unknown("tensor", *name, names);
  throw InputError(fmt::format("it holds several tensors, so write FILE:NAME; choose from {}",
                               fmt::join(names, ", ")));
}

Array load_array(const std::string& source) {
  for (const auto& [suffix, parser] :
       {std::pair{std::string(".safetensors"), &parse_safetensors}, {".npz", &parse_npz}}) {
    const std::size_t start = source.rfind(suffix);
    const std::size_t end = start + suffix.size();
    if (start == std::string::npos || (end < source.size() && source[end] != ':')) continue;
    const auto name = end < source.size() ? std::optional(source.substr(end + 1)) : std::nullopt;
    const auto parse = [&, by = parser](std::string_view contents) { return by(contents, name); };
    return parse_file(source.substr(0, end), suffix + " file", parse, kArrayFileLimit);
  }
  if (source.ends_with(".npy")) return parse_file(source, ".npy file", parse_npy, kArrayFileLimit);
  throw InputError(
      fmt::format("{} is no .npy, .npz or .safetensors file. {}", source, how_to_convert(source)));
}

}  // namespace ropecheck
