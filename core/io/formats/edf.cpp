// An ESRF Data Format file is a sequence of frames. Each is a text header of KEY = VALUE; entries
// in braces, followed by its values. Dim_1 is the fastest axis.

#include "core/io/formats/edf.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/layout.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace {

constexpr std::string_view edf_blanks{" \t\r\n\0", 5};

std::string without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(edf_blanks)));
  return std::string(text.substr(0, text.find_last_not_of(edf_blanks) + 1));
}

/// Reads the header at `offset`, and moves that to its end. Returns nothing at the end of the file.
std::optional<EdfHeader> next_edf_header(const Bytes& bytes, Index& offset) {
  constexpr Index longest = Index{1} << 20;
  std::string text;
  std::size_t end = std::string::npos;
  // A compressed stream would start again if it were asked for bytes that it has passed, so the
  // header is read in the blocks that it is padded to.
  while (end == std::string::npos) {
    const std::string more = bytes.text(offset + std::ssize(text), 512);
    text += more;
    const std::size_t first = text.find_first_not_of(edf_blanks);
    if (first == std::string::npos && more.empty()) return std::nullopt;
    if (first != std::string::npos && text[first] != '{')
      throw InputError(offset == 0
                           ? "it does not begin with an EDF header"
                           : "what follows a frame is no EDF header, so a size in it is wrong");
    if (more.empty()) throw InputError("its header is cut short");
    if (std::ssize(text) > longest) throw InputError("its header has no end");
    const std::size_t from = text.size() - std::min(text.size(), more.size() + 2);
    end = std::min(text.find("}\n", from), text.find("}\r\n", from));
  }
  offset += static_cast<Index>(text.find('\n', end)) + 1;
  text = text.substr(0, end).substr(text.find('{') + 1);
  std::ranges::replace(text, '\n', ';');
  EdfHeader header;
  for (const std::string& entry : split(text, ';')) header.add(entry);
  return header;
}

Index edf_count(const EdfHeader& header, const std::string& key) {
  const auto count = parse_integer(header.text(lower_case(key)));
  if (!count || *count < 0)
    throw InputError(
        fmt::format("its {} is {}, not a count", key, excerpt(header.text(lower_case(key)))));
  return *count;
}

/// A Long has 32 bits, but some programs on 64-bit machines wrote their own long under that name.
DType edf_type(const EdfHeader& header, bool wide) {
  const std::vector<std::pair<DType, Names>> types{
      {DType::int8, {"signedbyte", "signed8"}},
      {DType::uint8, {"unsignedbyte", "unsigned8"}},
      {DType::int16, {"signedshort", "signed16"}},
      {DType::uint16, {"unsignedshort", "unsigned16", "unsignedshortinteger"}},
      {DType::int32, {"signedinteger", "signed32"}},
      {DType::uint32, {"unsignedinteger", "unsigned32"}},
      {wide ? DType::int64 : DType::int32, {"signedlong"}},
      {wide ? DType::uint64 : DType::uint32, {"unsignedlong"}},
      {DType::int64, {"signed64"}},
      {DType::uint64, {"unsigned64"}},
      {DType::float32, {"floatvalue", "float", "floatieee32", "float32"}},
      {DType::float64, {"doublevalue", "double", "floatieee64", "doubleieee64"}}};
  for (const auto& [type, names] : types) {
    if (std::ranges::count(names, lower_case(header.text("datatype"))) > 0) return type;
  }
  throw InputError(fmt::format("its DataType, {}, is unknown", excerpt(header.text("datatype"))));
}

struct EdfFrame {
  EdfHeader header;
  StorageLayout layout;
  Index bytes = 0;  ///< The stored size, which may include padding.
};

EdfFrame edf_frame(const EdfHeader& header, Index offset) {
  if (const std::string method = header.text("compression");
      !method.empty() && !lower_case(method).starts_with("no"))
    throw InputError(
        fmt::format("its frames are compressed by {}; fabio-convert -F edf rewrites them plainly",
                    excerpt(method)));
  if (header.entries.contains("edf_binaryfilename"))
    throw InputError(fmt::format(
        "its values are in {}; read that as FILE:uint16,480x640 with its type and shape",
        excerpt(header.text("edf_binaryfilename"))));
  Shape shape{edf_count(header, "Dim_1")};
  while (header.entries.contains(fmt::format("dim_{}", shape.size() + 1)))
    shape.insert(shape.begin(), edf_count(header, fmt::format("Dim_{}", shape.size() + 1)));
  while (shape.size() > 2 && shape[0] == 1) shape.erase(shape.begin());
  ArraySpec spec = claimed_spec(edf_type(header, false), shape);
  Index bytes = spec.bytes();
  for (const char* key : {"Size", "EDF_BinarySize"}) {
    if (header.entries.contains(lower_case(key))) bytes = edf_count(header, key);
  }
  spec.dtype = edf_type(header, bytes == 2 * spec.bytes());
  if (spec.size() == 0) throw InputError("it has an empty frame");
  require_room(spec, spec.bytes(), bytes);
  const std::string order = lower_case(header.text("byteorder"));
  if (order != "lowbytefirst" && order != "highbytefirst" && size_of(spec.dtype) > 1)
    throw InputError(
        fmt::format("its ByteOrder, {}, is unknown", excerpt(header.text("byteorder"))));
  return {header, {spec, offset, order == "highbytefirst"}, bytes};
}

std::vector<EdfFrame> edf_frames(const Path& file) {
  const Bytes bytes = open_bytes(file);
  std::vector<EdfFrame> frames;
  EdfHeader defaults;
  Index offset = 0;
  while (std::optional<EdfHeader> header = next_edf_header(bytes, offset)) {
    // A general header, with no values of its own, may come first and give the others defaults.
    if (frames.empty() && header->entries.contains("edf_dataformatversion") &&
        !header->entries.contains("edf_datablockid") &&
        header->number("edf_binarysize").value_or(header->number("size").value_or(0)) == 0) {
      defaults = *header;
      std::erase_if(defaults.entries, [](const auto& entry) {
        return entry.first.starts_with("edf_") || entry.first == "size";
      });
      continue;
    }
    header->entries.insert(defaults.entries.begin(), defaults.entries.end());
    const EdfFrame& frame = frames.emplace_back(edf_frame(*header, offset));
    require_room(frame.layout.spec, frame.bytes, bytes.size - offset);
    offset += frame.bytes;
  }
  if (frames.empty()) throw InputError("it holds no frame");
  return frames;
}

/// The frames' values with no headers between them, so that a compressed file is read in one pass.
/// The last frame runs on to the end of the file, where the checksum is.
Bytes values_alone(const Path& file, const Shape& starts, Index frame_bytes) {
  Bytes bytes = open_bytes(file);
  bytes.read_some = [=, read = bytes.read_some](Index offset, std::span<std::byte> out) {
    Index done = 0;
    for (Index count = 1; count > 0 && done < std::ssize(out); done += count) {
      const Index frame = std::min((offset + done) / frame_bytes, std::ssize(starts) - 1);
      const Index within = offset + done - frame * frame_bytes;
      const Index wanted = std::ssize(out) - done;
      count = read(
          starts[frame] + within,
          out.subspan(done, frame + 1 < std::ssize(starts) ? std::min(wanted, frame_bytes - within)
                                                           : wanted));
    }
    return done;
  };
  return bytes;
}

StoredArray edf_series(const Path& file, const std::vector<StorageLayout>& frames) {
  const auto open = [file] { return open_bytes(file); };
  if (frames.size() == 1) return laid_out(open, frames[0]);
  const Axis leading{"", std::ssize(frames)};
  if (std::ranges::count(frames, frames[0].swapped, &StorageLayout::swapped) < leading.size) {
    std::vector<StoredArray> arrays;
    arrays.reserve(frames.size());
    for (const StorageLayout& frame : frames) arrays.push_back(laid_out(open, frame));
    return stacked(arrays, {leading});
  }
  Shape starts(frames.size());
  std::ranges::transform(frames, starts.begin(), &StorageLayout::offset);
  ArraySpec spec = frames[0].spec;
  spec.axes.insert(spec.axes.begin(), leading);
  return laid_out(std::bind_front(values_alone, file, starts, frames[0].spec.bytes()),
                  {spec, 0, frames[0].swapped});
}

FileContents open_edf(const Path& file, const std::string& /*dataset*/) {
  // Frames of one type and shape are a series, as the pages of a TIFF file are.
  std::vector<std::vector<StorageLayout>> series;
  for (const EdfFrame& frame : edf_frames(file)) {
    const auto own = std::ranges::find(series, frame.layout.spec,
                                       [](const auto& frames) { return frames[0].spec; });
    (own == series.end() ? series.emplace_back() : *own).push_back(frame.layout);
  }
  FileContents contents{.format = "EDF"};
  for (const std::vector<StorageLayout>& frames : series) {
    StoredArray& array = contents.arrays.emplace_back(edf_series(file, frames));
    name_as_image(array.spec, false);
    if (series.size() > 1) array.name = fmt::format("series{}", contents.arrays.size() - 1);
  }
  return contents;
}

}  // namespace

void EdfHeader::add(std::string_view entry) {
  if (const std::size_t equals = entry.find('='); equals != std::string::npos)
    entries[lower_case(without_blanks(entry.substr(0, equals)))] =
        without_blanks(entry.substr(equals + 1));
}

std::string EdfHeader::text(const std::string& key) const {
  const auto found = entries.find(key);
  return found == entries.end() ? "" : found->second;
}

std::optional<double> EdfHeader::number(const std::string& key) const {
  const auto value = parse_written(text(key));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::vector<EdfHeader> edf_headers(const Path& file) {
  std::vector<EdfHeader> headers;
  for (EdfFrame& frame : naming(file, [&] { return edf_frames(file); }))
    headers.push_back(std::move(frame.header));
  return headers;
}

Format edf_format() {
  return {.name = "EDF", .endings = {".edf", ".edf.gz"}, .open = open_edf, .is_image = true};
}

}  // namespace lockstep::io
