// NumPy's format: a magic string, a version, a header's length, a Python dict, and the elements.

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>

#include <fmt/format.h>

#include "core/io/file.hpp"

namespace lockstep::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr Index block_bytes = Index{1} << 25;

struct Header {
  ArraySpec spec;
  bool swapped = false;
  bool fortran_order = false;
  Index data_offset = 0;
};

/// The text of a key's value, up to the first of `closers` after its first character.
std::string value_of(const std::string& dict, const std::string& key, const char* closers) {
  const std::size_t colon = dict.find(':', dict.find(key));
  const std::size_t from =
      colon == std::string::npos ? colon : dict.find_first_not_of(' ', colon + 1);
  const std::size_t to = from == std::string::npos ? from : dict.find_first_of(closers, from + 1);
  if (to == std::string::npos) throw InputError("its NumPy header has no " + key);
  return dict.substr(from, to - from);
}

Header parse_dict(const std::string& dict) {
  const std::string type = value_of(dict, "descr", "'\"").substr(1);
  const auto dtype = type.size() < 3
                         ? std::nullopt
                         : find_dtype(type[1], parse_integer(type.substr(2)).value_or(0));
  if (!dtype) {
    throw InputError(fmt::format(
        "its elements ('{}') are not integers, or real or complex floats of 32 or 64 bits", type));
  }
  Shape shape;
  for (const std::string& digits : split(value_of(dict, "shape", ")").substr(1), ',')) {
    if (digits.empty()) continue;
    if (shape.emplace_back(parse_integer(digits).value_or(-1)) < 0) {
      throw InputError("its NumPy header has a malformed shape");
    }
  }
  return {.spec = {*dtype, unnamed_axes(shape), {}},
          .swapped = type[0] == '>',
          .fortran_order = value_of(dict, "fortran_order", ",}").starts_with("True")};
}

Header read_header(const Path& file) {
  const auto file_size = static_cast<Index>(std::filesystem::file_size(file));
  std::ifstream stream(file, std::ios::binary);
  std::array<char, 8> start{};
  stream.read(start.data(), start.size());
  if (!std::string_view(start.data(), start.size()).starts_with(magic)) {
    throw InputError("it is not a NumPy file");
  }
  std::uint32_t length = 0;
  stream.read(reinterpret_cast<char*>(&length), start[6] == 1 ? 2 : 4);
  std::string dict(std::min<std::uint32_t>(length, 1U << 20U), '\0');
  if (!stream.read(dict.data(), length == dict.size() ? length : 0) || length != dict.size()) {
    throw InputError("its NumPy header is cut short or damaged");
  }
  Header header = parse_dict(dict);
  header.data_offset = stream.tellg();
  if (header.spec.bytes() > file_size - header.data_offset) {
    throw InputError(fmt::format("it is cut short: {} takes {} bytes, and {} are there",
                                 describe(header.spec), header.spec.bytes(),
                                 file_size - header.data_offset));
  }
  return header;
}

/// Reads the box as runs: along the last axis that it cuts, with all the axes after that.
Array read_elements(const Path& file, const Header& header, Box box, const Monitor& monitor) {
  std::vector<int> order(box.size());
  std::iota(order.begin(), order.end(), 0);
  if (header.fortran_order) {
    std::ranges::reverse(order);
    std::ranges::reverse(box);
  }
  const ArraySpec stored = transpose(header.spec, order);
  const Array array(crop(stored, box));
  const Index width = size_of(stored.dtype);
  Index run = array.size();
  for (int axis = 0; axis < stored.rank(); ++axis) {
    if (box[axis].size() < stored.extent(axis)) run = box[axis].size() * stored.stride(axis);
  }

  std::ifstream stream(file, std::ios::binary);
  for (Index done = 0; done < array.size();) {
    monitor.report(static_cast<double>(done) / static_cast<double>(array.size()));
    const Shape position = array.spec().position(done);
    Index offset = 0;
    for (int axis = 0; axis < stored.rank(); ++axis)
      offset += (box[axis].from + position[axis]) * stored.stride(axis);
    const Index bytes = std::min(block_bytes, (run - done % run) * width);
    char* block = reinterpret_cast<char*>(array.memory().bytes().data()) + done * width;
    if (!stream.seekg(header.data_offset + offset * width).read(block, bytes)) {
      throw InputError("it could not be read to its end");
    }
    const Index part = size_of(part_of(stored.dtype));
    for (Index i = 0; header.swapped && i < bytes; i += part)
      std::reverse(block + i, block + i + part);
    done += bytes / width;
  }
  return transpose(array, order);
}

FileContents open_npy(const Path& file, const std::string& /*dataset*/) {
  const Header header = read_header(file);
  const auto read = [=](const Box& box, const Monitor& monitor) {
    return read_elements(file, header, box, monitor);
  };
  return {.format = "NumPy", .arrays = {{.spec = header.spec, .read = read}}};
}

void write_npy(const Path& file, const Array& array, const Monitor& monitor) {
  const ArraySpec& spec = array.spec();
  std::string dict = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 kind_of(spec.dtype), size_of(spec.dtype),
                                 fmt::join(spec.shape(), ", "), spec.rank() == 1 ? "," : "");
  constexpr std::size_t before_dict = 10;
  dict.append(63 - (before_dict + dict.size()) % 64, ' ') += '\n';  // Elements are 64-byte aligned.

  std::ofstream stream(file, std::ios::binary);
  stream << magic << '\1' << '\0' << static_cast<char>(dict.size() % 256)
         << static_cast<char>(dict.size() / 256) << dict;
  const auto* bytes = reinterpret_cast<const char*>(array.memory().bytes().data());
  for (Index done = 0; stream && done < spec.bytes(); done += block_bytes) {
    monitor.report(static_cast<double>(done) / static_cast<double>(spec.bytes()));
    stream.write(bytes + done, std::min(block_bytes, spec.bytes() - done));
  }
  stream.close();
  if (!stream) throw InputError(system_message());
}

}  // namespace

Format npy_format() { return {"NumPy", {".npy"}, open_npy, write_npy, false}; }

}  // namespace lockstep::io
