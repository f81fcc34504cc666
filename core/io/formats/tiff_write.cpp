// This file writes a hyperstack in ImageJ's layout. ImageJ reads one page's header and expects all
// images to follow that page's, whereas libtiff puts a header after each image. In a file of over 4
// GB, only the first image has a page.

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <tiff.h>

#include "core/array/spec_json.hpp"
#include "core/io/formats/tiff.hpp"
#include "core/io/layout.hpp"

namespace lockstep::io::tiff {
namespace {

constexpr Index classic_limit = (Index{1} << 32) - 1;

template <class T>
std::string packed(Index value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(static_cast<T>(value));
  return {bytes.begin(), bytes.end()};
}

bool opens_in_imagej(DType dtype) { return !is_complex(dtype) && imagej_type(dtype) == dtype; }

struct Hyperstack {
  explicit Hyperstack(const ArraySpec& given)
      : order(given.axes.size()), for_imagej(opens_in_imagej(given.dtype)) {
    std::iota(order.begin(), order.end(), 0);
    const bool colour = given.rank() > 2 && given.axes.back().name == colour_axis;
    // ImageJ opens only 8-bit and 16-bit RGB interleaved, so other colour images become channels.
    const bool interleaved =
        colour && (!for_imagej || (given.extent(-1) == 3 &&
                                   (given.dtype == DType::uint8 || given.dtype == DType::uint16)));
    if (interleaved) samples = given.extent(-1);
    if (colour && !interleaved) std::rotate(order.end() - 3, order.end() - 1, order.end());
    const int plane = given.rank() - (interleaved ? 3 : 2);
    if (plane >= 0) y = given.axes[order[plane]];
    if (plane >= -1) x = given.axes[order[plane + 1]];

    const auto leading = std::span(order).first(std::max(plane, 0));
    const auto place = [&](int axis) -> std::size_t {
      const std::string& name = given.axes[axis].name;
      if (name == colour_axis) return 2;
      return name.size() == 1 ? std::string_view("tzc").find(name) : 3;
    };
    const bool named = std::ranges::all_of(leading, [&](int axis) { return place(axis) < 3; });
    if (named) std::ranges::stable_sort(leading, {}, place);
    for (std::size_t i = 0; i < leading.size(); ++i) {
      // Axes with other names go by position: one is z, two are t and z, and three are t, z and c.
      const Index by_position =
          leading.size() == 1
              ? 1
              : std::max<Index>(0, static_cast<Index>(i) - std::max<Index>(0, plane - 3));
      const Axis& axis = given.axes[leading[i]];
      Axis& slot = tzc.at(named ? place(leading[i]) : by_position);
      slot = {slot.size == 1 ? axis.name : "", slot.size * axis.size, axis.spacing};
    }
    stored = transpose(given, order);
  }

  [[nodiscard]] Index images() const { return tzc[0].size * tzc[1].size * tzc[2].size; }
  [[nodiscard]] bool is_calibrated() const { return x.spacing > 0 && y.spacing > 0; }

  /// The unit of length, as its size in millimetres and ImageJ's name for it.
  [[nodiscard]] std::pair<double, const char*> unit() const {
    if (!for_imagej) return {10, "cm"};
    if (x.spacing >= 0.1) return {1, "mm"};
    return x.spacing >= 1e-5 ? std::pair(1e-3, "micron") : std::pair(1e-6, "nm");
  }

  [[nodiscard]] std::string description(bool truncated) const {
    if (!for_imagej) {
      // This is the JSON with which tifffile describes a series.

      return spec_json(stored).insert(1, truncated ? "\"truncated\": true, " : "");
    }
    std::string text = fmt::format("ImageJ=1.11a\nimages={}\n", images());
    for (const auto& [key, axis] :
         {std::pair("channels", tzc[2]), {"slices", tzc[1]}, {"frames", tzc[0]}}) {
      if (axis.size > 1) text += fmt::format("{}={}\n", key, axis.size);
    }
    if (images() > tzc[1].size) text += "hyperstack=true\n";
    if (tzc[2].size > 1)
      text += tzc[2].name == colour_axis ? "mode=composite\n" : "mode=grayscale\n";
    if (is_calibrated()) text += fmt::format("unit={}\n", unit().second);
    if (is_calibrated() && tzc[1].spacing > 0)
      text += fmt::format("spacing={:.12g}\n", tzc[1].spacing / unit().first);
    // Without this, ImageJ would take the slices to be one unit of length apart.
    if (is_calibrated() && tzc[1].spacing == 0 && tzc[1].size > 1) text += "zunit=pixel\n";
    const double step = stored.attributes[attribute::time_step].value_or(0);
    if (tzc[0].name == "t" && step > 0 && stored.attributes[attribute::time_unit] == "s")
      text += fmt::format("finterval={:.12g}\n", step);
    return fmt::format("{}{}lockstep={}\n", text, calibration(), spec_json(stored));
  }

  /// The keys of ImageJ's linear calibration, which applies to the integers as it stores them,
  /// unsigned.
  [[nodiscard]] std::string calibration() const {
    const auto step = stored.attributes[attribute::value_step];
    if (!step || size_of(stored.dtype) > 2) return "";
    const double zero = stored.attributes[attribute::value_offset].value_or(0) -
                        (stored.dtype == DType::int16 ? 32768 * *step : 0);
    std::string name = stored.attributes[attribute::unit];
    std::erase_if(name, [](char letter) { return letter < ' '; });
    return fmt::format("cf=0\nc0={}\nc1={}\nvunit={}\n", zero, *step,
                       name.empty() ? "Gray Value" : name);
  }

  std::vector<int> order;
  bool for_imagej;  ///< False for a type that ImageJ does not open, which is written as plain TIFF.
  ArraySpec stored;
  std::array<Axis, 3> tzc{};
  Axis y;
  Axis x;
  Index samples = 1;
};

/// Encodes a resolution as a TIFF RATIONAL, a fraction of two 32-bit numbers.
std::string rational(double value) {
  const double denominator = std::clamp(std::exp2(std::floor(30 - std::log2(value))), 1.0, 0x1p31);
  return packed<std::uint32_t>(std::llround(std::min(value * denominator, 0x1p31))) +
         packed<std::uint32_t>(std::llround(denominator));
}

/// Encodes a page's header for the offset `at`, followed by the values that do not fit in it.
std::string directory(const Hyperstack& stack, Index at, Index pixels,
                      const std::string& description, bool last) {
  struct TagEntry {
    std::uint16_t tag;
    TIFFDataType type;
    std::string bytes;
  };
  const DType dtype = stack.stored.dtype;
  const auto shorts = [](Index value, Index count = 1) {
    std::string bytes;
    for (Index i = 0; i < count; ++i) bytes += packed<std::uint16_t>(value);
    return bytes;
  };
  const Index colours = stack.samples >= 3 ? 3 : 1;
  std::vector<TagEntry> entries{
      {TIFFTAG_IMAGEWIDTH, TIFF_LONG, packed<std::uint32_t>(stack.x.size)},
      {TIFFTAG_IMAGELENGTH, TIFF_LONG, packed<std::uint32_t>(stack.y.size)},
      {TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, shorts(8 * size_of(dtype), stack.samples)},
      {TIFFTAG_COMPRESSION, TIFF_SHORT, shorts(COMPRESSION_NONE)},
      {TIFFTAG_PHOTOMETRIC, TIFF_SHORT,
       shorts(colours == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK)},
      {TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, description.empty() ? "" : description + '\0'},
      {TIFFTAG_STRIPOFFSETS, TIFF_LONG, packed<std::uint32_t>(pixels)},
      {TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, shorts(stack.samples)},
      {TIFFTAG_ROWSPERSTRIP, TIFF_LONG, packed<std::uint32_t>(stack.y.size)},
      {TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG,
       packed<std::uint32_t>(stack.stored.bytes() / stack.images())},
      {TIFFTAG_XRESOLUTION, TIFF_RATIONAL,
       stack.is_calibrated() ? rational(stack.unit().first / stack.x.spacing) : ""},
      {TIFFTAG_YRESOLUTION, TIFF_RATIONAL,
       stack.is_calibrated() ? rational(stack.unit().first / stack.y.spacing) : ""},
      {TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT,
       shorts(stack.is_calibrated() && !stack.for_imagej ? RESUNIT_CENTIMETER : RESUNIT_NONE)},
      {TIFFTAG_EXTRASAMPLES, TIFF_SHORT, shorts(EXTRASAMPLE_UNSPECIFIED, stack.samples - colours)},
      {TIFFTAG_SAMPLEFORMAT, TIFF_SHORT,
       shorts(static_cast<Index>(std::string_view("?uif??c").find(kind_of(dtype))),
              stack.samples)}};
  std::erase_if(entries, [](const TagEntry& entry) { return entry.bytes.empty(); });
  const Index beyond = at + 6 + 12 * std::ssize(entries);
  std::string table = packed<std::uint16_t>(std::ssize(entries));
  std::string values;
  for (auto& [tag, type, bytes] : entries) {
    const std::map<TIFFDataType, Index> widths{
        {TIFF_ASCII, 1}, {TIFF_SHORT, 2}, {TIFF_LONG, 4}, {TIFF_RATIONAL, 8}};
    table += packed<std::uint16_t>(tag) + packed<std::uint16_t>(type) +
             packed<std::uint32_t>(std::ssize(bytes) / widths.at(type));
    bytes.resize(std::max<std::size_t>(4, bytes.size() + bytes.size() % 2));
    table += bytes.size() == 4 ? bytes : packed<std::uint32_t>(beyond + std::ssize(values));
    if (bytes.size() > 4) values += bytes;
  }
  return table + packed<std::uint32_t>(last ? 0 : beyond + std::ssize(values)) + values;
}

/// All the bytes of the file that come before the pixels.
std::string head_of(const Hyperstack& stack) {
  const Index bytes = stack.stored.bytes();
  const Index image_bytes = bytes / stack.images();
  if (image_bytes > classic_limit || stack.samples > 255)
    throw InputError("one image of it is too large for ImageJ's TIFF; .h5 holds it");
  const Index first = std::ssize(directory(stack, 0, 0, stack.description(true), true));
  const Index further = std::ssize(directory(stack, 0, 0, "", true));
  const auto start_after = [&](Index pages) {
    return (8 + first + (pages - 1) * further + 15) / 16 * 16;
  };
  const Index pages = start_after(stack.images()) + bytes > classic_limit ? 1 : stack.images();

  const std::string description = stack.description(pages < stack.images());
  std::string head = std::string("II*\0", 4) + packed<std::uint32_t>(8);
  for (Index page = 0; page < pages; ++page)
    head += directory(stack, std::ssize(head), start_after(pages) + page * image_bytes,
                      page == 0 ? description : "", page + 1 == pages);
  head.resize(start_after(pages));
  return head;
}

}  // namespace

DType imagej_type(DType dtype) {
  if (dtype == DType::int8) return DType::int16;
  if (dtype == DType::int64) return DType::int32;
  if (dtype == DType::uint64) return DType::uint32;
  return dtype == DType::float64 ? DType::float32 : dtype;
}

Index write_hyperstack_header(const Path& file, const ArraySpec& spec, const Extras& /*extras*/) {
  const std::string head = head_of(Hyperstack(spec));
  write_file(file, head);
  return std::ssize(head);
}

void write_hyperstack(const Path& file, const Array& array, const Extras& /*extras*/,
                      const Monitor& monitor) {
  const Hyperstack stack(array.spec());
  const std::string head = head_of(stack);
  FileWriter writer(file);
  writer.write(head);
  writer.write(transpose(array, stack.order).memory().bytes(), monitor);
  writer.close();
}

}  // namespace lockstep::io::tiff
