// This file follows https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html and, for version 3,
// https://zarr-specs.readthedocs.io/en/latest/v3/core/ with its codec sharding_indexed.

#include "core/io/formats/zarr/chunk_layout.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/io/formats/zarr/grid.hpp"

namespace lockstep::io::zarr {
namespace {

/// An extension is an object with a name and a configuration, or only a name.
std::string name_in(const Json& extension) {
  return extension.is_string() ? extension : extension.at("name");
}

const Json& setting(const Json& extension, const char* name) {
  return member(member(extension, "configuration"), name);
}

/// Takes Zarr 2's types, such as "<u2", and Zarr 3's, such as "uint16".
StorageLayout elements_of(const Json& type, const Shape& shape) {
  const std::string name = type.is_string() ? type.get<std::string>() : "";
  const std::string code =
      name.starts_with('<') || name.starts_with('>') || name.starts_with('|') ? name.substr(1) : "";
  const bool half = code == "f2" || name == "float16";
  std::optional<DType> dtype = code.empty()
                                   ? find_dtype(name)
                                   : find_dtype(code[0], parse_integer(code.substr(1)).value_or(0));
  if (half) dtype = DType::float32;
  if (code == "b1" || name == "bool") dtype = DType::uint8;
  if (!dtype)
    throw InputError(fmt::format("its data type, {}, is not one that Lockstep reads", type.dump()));
  return {claimed_spec(*dtype, shape), 0, name.starts_with('>'), half};
}

/// Zarr 3 may give a float's bits in hexadecimal.
template <class T>
void store_float(const Json& value, bool half, std::byte* out) {
  auto number = static_cast<T>(value == "NaN" ? NAN : value == "Infinity" ? INFINITY : -INFINITY);
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  std::uint64_t bits = 0;
  if (value.is_number()) {
    number = static_cast<T>(value.get<double>());
  } else if (text.starts_with("0x") &&
             std::from_chars(&text[2], text.data() + text.size(), bits, 16).ptr ==
                 text.data() + text.size()) {
    std::memcpy(&number, &bits, sizeof number);
    if (half)
      decode({.spec = {DType::float32}, .half = true},
             std::as_writable_bytes(std::span(&number, 1)));
  } else if (text != "NaN" && text != "Infinity" && text != "-Infinity") {
    refuse_metadata("its fill_value is no number");
  }
  std::memcpy(out, &number, sizeof number);
}

template <class T>
void store_integer(const Json& value, std::byte* out) {
  // Some writers give an integer as 0.0, and others as true or as "0".
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  const std::string digits = text == "true" ? "1" : text == "false" ? "0" : text;
  T number{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || (*end != '\0' && std::string_view(end) != ".0"))
    refuse_metadata("its fill_value does not fit its type");
  std::memcpy(out, &number, sizeof number);
}

void store_fill(const Json& value, const StorageLayout& elements, std::byte* out) {
  if (value.is_null()) return;
  with_type(elements.spec.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      store_integer<T>(value, out);
    } else if (is_complex(elements.spec.dtype) && value.is_array()) {
      store_float<T>(value.at(0), false, out);
      store_float<T>(value.at(1), false, out + sizeof(T));
    } else {
      store_float<T>(value, elements.half, out);
    }
  });
}

Shape chunk_shape(const Json& value, const ChunkLayout& layout) {
  Shape chunk = integers_in(value, "chunks", 1);
  if (chunk.size() != layout.order.size())
    refuse_metadata(
        fmt::format("it has {} axes, and its chunks have {}", layout.order.size(), chunk.size()));
  claimed_spec(layout.elements.spec.dtype, chunk);
  return chunk;
}

void read_version_2(const Node& array, ChunkLayout& layout) {
  const Json& metadata = array.metadata;
  layout.chunk = chunk_shape(metadata.at("chunks"), layout);
  if (metadata.at("order") != "C" && metadata["order"] != "F")
    refuse_metadata("its order is neither C nor F");
  if (metadata["order"] == "F") std::ranges::reverse(layout.order);
  Json codecs = member(metadata, "filters");
  if (!metadata.at("compressor").is_null()) codecs.push_back(metadata["compressor"]);
  for (const Json& codec : codecs)
    layout.decoders.insert(layout.decoders.begin(), find_decoder(codec.at("id")));
  // Nested stores are older than the key that declares them.
  std::error_code absent;
  if (const Json& separator = member(metadata, "dimension_separator"); !separator.is_null()) {
    layout.keys.separator = separator;
  } else if (std::filesystem::is_directory(array.folder / "0", absent)) {
    layout.keys.separator = "/";
  }
}

bool is_big_endian(const Json& codec) {
  const Json& endian = setting(codec, "endian");
  if (!endian.is_null() && endian != "big" && endian != "little")
    refuse_metadata("its byte order is neither big nor little");
  return endian == "big";
}

/// A shard's own axes are in the order that earlier codecs have left.
void read_sharding(const Json& codec, ChunkLayout& layout) {
  const Shape inner = chunk_shape(setting(codec, "chunk_shape"), layout);
  for (std::size_t i = 0; i < inner.size(); ++i) {
    const int axis = layout.order[i];
    if (layout.chunk[axis] % inner[i] != 0) refuse_metadata("its chunks do not divide its shards");
    layout.per_file[axis] = std::exchange(layout.chunk[axis], inner[i]) / inner[i];
  }
  const Json& location = setting(codec, "index_location");
  if (!location.is_null() && location != "start" && location != "end")
    refuse_metadata("its index_location is neither start nor end");
  const auto& codecs = list_in(setting(codec, "index_codecs"), "index_codecs");
  for (std::size_t i = 0; i < codecs.size(); ++i) {
    if (i > 1 || name_in(codecs[i]) != (i == 0 ? "bytes" : "crc32c"))
      refuse_codec(name_in(codecs[i]) + " of a shard's index");
  }
  layout.index = {strides_of(layout.per_file, layout.order),
                  is_big_endian(setting(codec, "index_codecs").at(0)), codecs.size() > 1,
                  location == "start"};
}

void read_codecs(const Json& listed, ChunkLayout& layout) {
  const auto& codecs = list_in(listed, "codecs");
  auto codec = codecs.begin();
  for (; codec != codecs.end() && name_in(*codec) == "transpose"; ++codec) {
    std::vector<int> order = order_in(setting(*codec, "order"), layout.order.size());
    for (int& axis : order) axis = layout.order[axis];
    layout.order = order;
  }
  if (codec == codecs.end()) refuse_metadata("none of its codecs makes bytes");
  if (name_in(*codec) == "sharding_indexed" && !layout.index) {
    if (codec + 1 != codecs.end()) refuse_codec(name_in(codec[1]) + " of whole shards");
    read_sharding(*codec, layout);
    return read_codecs(setting(*codec, "codecs"), layout);
  }
  if (name_in(*codec) != "bytes") refuse_codec(name_in(*codec));
  layout.elements.swapped = is_big_endian(*codec);
  while (++codec != codecs.end())
    layout.decoders.insert(layout.decoders.begin(), find_decoder(name_in(*codec)));
}

void read_version_3(const Json& metadata, ChunkLayout& layout) {
  const Json& grid = metadata.at("chunk_grid");
  const Json& keys = metadata.at("chunk_key_encoding");
  const auto refuse_extension = [](const char* kind, const Json& extension) {
    throw InputError(
        fmt::format("it needs the {} '{}', which Lockstep lacks", kind, name_in(extension)));
  };
  if (name_in(grid) != "regular") refuse_extension("chunk grid", grid);
  if (name_in(keys) != "default" && name_in(keys) != "v2") refuse_extension("key encoding", keys);
  for (const Json& transformer : member(metadata, "storage_transformers"))
    refuse_extension("storage transformer", transformer);
  layout.chunk = chunk_shape(setting(grid, "chunk_shape"), layout);
  if (name_in(keys) == "default") layout.keys = {true, "/"};
  if (!setting(keys, "separator").is_null()) layout.keys.separator = setting(keys, "separator");
  read_codecs(metadata.at("codecs"), layout);
}

}  // namespace

std::string KeyEncoding::key(const Shape& position) const {
  if (position.empty()) return prefixed ? "c" : "0";
  return fmt::format("{}{}", prefixed ? "c" + separator : "", fmt::join(position, separator));
}

ChunkLayout::ChunkLayout(const Node& array) {
  constexpr Index most_bytes = Index{1} << 31;  // The codecs count bytes in 32 bits.
  constexpr Index most_in_shard = Index{1} << 24;
  const Json& metadata = array.metadata;
  const Shape shape = integers_in(metadata.at("shape"), "shape", 0);
  elements = elements_of(metadata.at(array.version == 2 ? "dtype" : "data_type"), shape);
  store_fill(member(metadata, "fill_value"), elements, fill.data());
  per_file.resize(shape.size(), 1);
  order.resize(shape.size());
  std::iota(order.begin(), order.end(), 0);
  array.version == 2 ? read_version_2(array, *this) : read_version_3(metadata, *this);
  if (keys.separator != "." && keys.separator != "/")
    refuse_metadata("its separator is neither . nor /");
  if (product_of(chunk) * size_of(elements.spec.dtype) > most_bytes)
    throw InputError(
        fmt::format("its chunks, of {}, exceed the limit of 2 GiB", fmt::join(chunk, "x")));
  if (product_of(per_file) > most_in_shard)
    throw InputError(fmt::format("its shards have {} chunks each, and the limit is {}",
                                 product_of(per_file), most_in_shard));
}

}  // namespace lockstep::io::zarr
