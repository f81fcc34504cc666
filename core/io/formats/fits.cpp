// A FITS file is a sequence of units. Each is a header of 80-column cards followed by big-endian
// data, both padded to blocks of 2880 bytes. Rows keep the order in which they are stored.
// CFITSIO is not used, since some damaged headers make it divide by zero or hang.

#include "core/io/formats/fits.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/io/format.hpp"
#include "core/io/formats/lines.hpp"
#include "core/io/views.hpp"

namespace lockstep::io {
namespace fits {
namespace {

constexpr Index block_bytes = 2880;

/// A string is in quotes, within which a quote is doubled. A slash begins a comment.
std::string value_in(std::string_view field) {
  field = trimmed(field);
  if (!field.starts_with('\'')) return std::string(trimmed(field.substr(0, field.find('/'))));
  std::string text;
  for (std::size_t i = 1; i < field.size(); ++i) {
    if (field[i] == '\'' && !field.substr(++i).starts_with('\'')) break;
    text += field[i];
  }
  return std::string(trimmed(text));
}

/// Reads the header at `offset`. Returns nothing if no extension begins there, since cameras may
/// add other bytes after the image.
std::optional<Unit> unit_at(const Bytes& bytes, Index offset) {
  constexpr Index card_bytes = 80;
  std::string block = bytes.text(offset, block_bytes);
  if (offset == 0 && !block.starts_with("SIMPLE  ="))
    throw InputError("it does not begin with a FITS header");
  if (offset > 0 &&
      (block.empty() || !std::string_view("XTENSION").starts_with(block.substr(0, 8))))
    return std::nullopt;
  Unit unit;
  for (;; block = bytes.text(offset, block_bytes)) {
    if (std::ssize(block) < block_bytes) throw InputError("its header is cut short, or has no END");
    offset += block_bytes;
    for (Index at = 0; at < block_bytes; at += card_bytes) {
      const std::string_view card = std::string_view(block).substr(at, card_bytes);
      const std::string key(trimmed(card.substr(0, 8)));
      if (card[8] == '=') unit.keys.emplace(key, value_in(card.substr(9)));
      if (key != "END") continue;
      const ArraySpec spec = unit.spec("");
      const Index heap = claimed_spec(spec.dtype, {unit.count("PCOUNT", 0)}).bytes();
      if (unit.count("GCOUNT", 1) > 1)
        throw InputError("it holds random groups, which are no image");
      unit.data = {offset, offset + (spec.rank() > 0 ? spec.bytes() : 0) + heap};
      require_room(spec, unit.data.size(), bytes.size - offset);
      return unit;
    }
  }
}

/// Adding half of an integer type's range inverts the top bit.
StoredArray with_other_sign(const StoredArray& stored, DType type) {
  StoredArray array = stored;
  array.spec.dtype = type;
  array.fill = [=](const Box& box, const Array& into, const Monitor& monitor) {
    read_into(stored, box, into.memory(), monitor);
    const std::span<std::byte> bytes = into.memory().bytes();
    for (Index width = size_of(type), i = width - 1; i < std::ssize(bytes); i += width)
      bytes[i] ^= std::byte{0x80};
  };
  array.read = filled_by(array.spec, array.fill).read;
  return array;
}

/// The physical value is BZERO + BSCALE x the stored one, and the integer BLANK stands for none.
/// Table 11 has the values of BZERO that stand for the integers of the other signedness.
StoredArray physical_values(const StoredArray& stored, const Unit& unit) {
  const double scale = unit.number("BSCALE").value_or(1);
  const double zero = unit.number("BZERO").value_or(0);
  for (const auto& [own, other, shift] : {std::tuple(DType::uint8, DType::int8, -0x1p7),
                                          {DType::int16, DType::uint16, 0x1p15},
                                          {DType::int32, DType::uint32, 0x1p31},
                                          {DType::int64, DType::uint64, 0x1p63}}) {
    if (stored.spec.dtype == own && scale == 1 && zero == shift)
      return with_other_sign(stored, other);
  }
  const auto blank = unit.number(unit.keys.contains("BLANK") ? "BLANK" : "ZBLANK");
  if (!blank || !is_integer(stored.spec.dtype))
    return scale == 1 && zero == 0 ? stored : scaled(stored, scale, zero);
  StoredArray floats = scaled(stored, 1, 0);
  floats.read = [read = floats.read, none = *blank](const Box& box, const Monitor& monitor) {
    Array values = read(box, monitor);
    with_real_type(values.spec().dtype, [&]<class T>(T) {
      std::ranges::replace(values.writable<T>(), none, static_cast<T>(NAN));
    });
    return values;
  };
  return scaled(floats, scale, zero);
}

std::optional<StoredArray> image_in(const Path& file, const Unit& unit) {
  const bool tiled = unit.text("XTENSION") == "BINTABLE" && unit.text("ZIMAGE") == "T";
  if (!tiled && unit.keys.contains("XTENSION") && unit.text("XTENSION") != "IMAGE")
    return std::nullopt;
  const ArraySpec spec = unit.spec(tiled ? "Z" : "");
  if (spec.rank() == 0 || spec.size() == 0) return std::nullopt;
  StoredArray image = physical_values(
      tiled ? tiled_image(file, unit)
            : laid_out([file] { return open_bytes(file); }, {spec, unit.data.from, true}),
      unit);
  image.spec.attributes.set(attribute::unit, valid_utf8(unit.text("BUNIT")));
  return image;
}

FileContents open_fits(const Path& file, const std::string& dataset) {
  const Bytes bytes = open_bytes(file);
  FileContents contents{.format = "FITS"};
  Index offset = 0;
  for (Index number = 0; const std::optional<Unit> unit = unit_at(bytes, offset); ++number) {
    offset = (unit->data.to + block_bytes - 1) / block_bytes * block_bytes;
    std::optional<StoredArray> image = image_in(file, *unit);
    if (!image) continue;
    const std::string numbered = fmt::format("hdu{}", number);
    image->name = valid_utf8(unit->text("EXTNAME"));
    if (image->name.empty() || dataset == numbered || find_named(contents.arrays, image->name))
      image->name = numbered;
    if (number == 0 && dataset.empty()) contents.main = image->name;
    contents.arrays.push_back(*image);
  }
  if (contents.arrays.size() == 1 && dataset.empty()) contents.main = contents.arrays[0].name = "";
  return contents;
}

}  // namespace

std::string Unit::text(const std::string& key) const {
  const auto found = keys.find(key);
  return found == keys.end() ? "" : found->second;
}

std::optional<double> Unit::number(const std::string& key) const {
  if (text(key).empty()) return std::nullopt;
  const auto value = parse_written(text(key));
  if (!value || !std::isfinite(*value))
    throw InputError(fmt::format("its {} is {}, not a number", key, excerpt(text(key))));
  return value;
}

Index Unit::count(const std::string& key, std::optional<Index> usual) const {
  if (usual && text(key).empty()) return *usual;
  const double value = number(key).value_or(-1);
  if (value < 0 || value > 0x1p53 || value != std::floor(value))
    throw InputError(fmt::format("its {} is {}, not a count", key, excerpt(text(key))));
  return static_cast<Index>(value);
}

ArraySpec Unit::spec(const std::string& prefix) const {
  const std::map<double, DType> types{{8, DType::uint8},     {16, DType::int16},
                                      {32, DType::int32},    {64, DType::int64},
                                      {-32, DType::float32}, {-64, DType::float64}};
  const auto type = types.find(number(prefix + "BITPIX").value_or(0));
  if (type == types.end())
    throw InputError(
        fmt::format("its {}BITPIX, {}, is unknown", prefix, excerpt(text(prefix + "BITPIX"))));
  Shape shape;
  for (Index axis = count(prefix + "NAXIS"); axis > 0; --axis)
    shape.push_back(count(fmt::format("{}NAXIS{}", prefix, axis)));
  return claimed_spec(type->second, shape);
}

}  // namespace fits

Format fits_format() {
  return {.name = "FITS",
          .endings = {".fits", ".fit", ".fts", ".fz", ".fits.gz"},
          .magic = {{0, "SIMPLE  ="}},
          .open = fits::open_fits,
          .is_image = true};
}

}  // namespace lockstep::io
