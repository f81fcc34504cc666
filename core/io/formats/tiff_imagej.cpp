// This file reads ImageJ's description: the axes of a hyperstack, and its calibration of space,
// time and values.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/spec_json.hpp"
#include "core/io/formats/tiff.hpp"
#include "core/io/layout.hpp"
#include "core/io/units.hpp"
#include "core/io/views.hpp"

namespace lockstep::io::tiff {
namespace {

using ImagejKeys = std::map<std::string, std::string>;

ImagejKeys imagej_keys(const std::string& description) {
  ImagejKeys keys;
  for (const std::string& line : split(description, '\n')) {
    if (const std::size_t equals = line.find('='); equals != std::string::npos)
      keys[line.substr(0, equals)] = line.substr(equals + 1, line.find('\r') - equals - 1);
  }
  return keys;
}

/// Decodes a unit. ImageJ escapes it as Java properties do, as in \u00B5m; some programs write
/// Latin-1.
std::string unit_in(std::string written) {
  for (const auto& [escaped, letter] : {std::pair("\\u00B5", "µ"),
                                        {"\\u00b5", "µ"},
                                        {"\\u03BC", "µ"},
                                        {"\xB5", "µ"},
                                        {"\\u00C5", "Å"},
                                        {"\\u212B", "Å"}}) {
    if (written.starts_with(escaped))
      return written.replace(0, std::string_view(escaped).size(), letter);
  }
  return written;
}

StoredArray stack_by_keys(const Path& file, const Pages& pages, ImagejKeys& keys) {
  const auto count = [&](const char* key, Index otherwise) {
    const Index value = keys.contains(key) ? parse_integer(keys[key]).value_or(0) : otherwise;
    if (value < 1)
      throw InputError(fmt::format("its ImageJ description has {}={}", key, keys[key]));
    return value;
  };
  const Index images = count("images", std::ssize(pages));
  std::vector<Axis> leading{
      {"t", count("frames", 1)}, {"z", count("slices", 1)}, {"c", count("channels", 1)}};
  if (claimed_spec(DType::uint8, ArraySpec{.axes = leading}.shape()).size() != images)
    leading = {{"z", images}};
  std::erase_if(leading, [](const Axis& axis) { return axis.size == 1; });

  StoredArray array;
  const std::optional<Index> offset = pages[0].offset;
  if (images > 1 && pages.size() == 1 && offset) {
    // In a file of over 4 GB, only the first image has a page, and the other images follow it.
    ArraySpec spec = pages[0].image.spec;
    spec.axes.insert(spec.axes.begin(), leading.begin(), leading.end());
    claimed_spec(spec.dtype, spec.shape());
    array = laid_out([file] { return plain_bytes(file); }, {spec, *offset, pages[0].swapped});
  } else if (images > std::ssize(pages)) {
    throw InputError(
        fmt::format("it is cut short: it is an ImageJ stack of {} images, with pages for {}",
                    images, pages.size()));
  } else {
    array = stack_pages(images_of(pages), images == std::ssize(pages)
                                              ? leading
                                              : std::vector<Axis>{{"z", std::ssize(pages)}});
  }
  return array;
}

void read_sizes(ArraySpec& spec, const Directory& page, ImagejKeys& keys) {
  const auto unit_along = [&](const char* key) {
    return millimetres_in(unit_in(keys[keys.contains(key) ? key : "unit"])).value_or(0);
  };
  // If the unit is um, ImageJ still takes a resolution that is tagged as centimetres literally.
  const bool in_centimetres = page.in_centimetres && keys["unit"] == "um";
  set_pixel_size(spec, page, in_centimetres ? 10 : unit_along("unit"),
                 in_centimetres ? 10 : unit_along("yunit"));
  const double depth = unit_along("zunit") * std::abs(parse_number(keys["spacing"]).value_or(1));
  if (Axis* z = find_named(spec.axes, "z"); z && std::isfinite(depth)) z->spacing = depth;
  const double step = parse_number(keys["finterval"]).value_or(0) *
                      seconds_in(keys.contains("tunit") ? unit_in(keys["tunit"]) : "s").value_or(0);
  if (!spec.find_axis("t") || !(step > 0)) return;
  spec.attributes.set(attribute::time_step, step);
  spec.attributes.set(attribute::time_unit, "s");
}

/// The functions of ImageJ's Calibrate, by their numbers in its CurveFitter; 21 is optical density.
double calibrated(Index function, const std::array<double, 5>& p, double x) {
  const auto [a, b, c, d, e] = p;
  // clang-format off
  switch (function) {
    case 0: return a + b * x;
    case 1: return a + x * (b + x * c);
    case 2: return a + x * (b + x * (c + x * d));
    case 3: return a + x * (b + x * (c + x * (d + x * e)));
    case 4: return a * std::exp(b * x);
    case 5: return a * std::pow(x, b);
    case 6: return x == 0 ? -1000 * a : a * std::log(b * x);
    case 7: return d + (a - d) / (1 + std::pow(x / c, b));
    case 8: return x <= a ? 0 : b * std::pow(x - a, c) * std::exp((a - x) / d);
    case 9: return x <= c ? NAN : a + b * std::log(x - c);
    case 10: return x >= d || x < a ? 0 : c * std::pow((x - a) / (d - x), 1 / b);
    case 11: return a * std::exp(-b * x) + c;
    case 12: return a + (b - a) * std::exp(-(x - c) * (x - c) / (2 * d * d));
    case 13: return a * (1 - std::exp(-b * x)) + c;
    default: return std::log10(255 / std::max(x, 0.5));
  }
  // clang-format on
}

StoredArray with_calibrated_values(StoredArray array, const Directory& page, ImagejKeys& keys) {
  constexpr Index density = 21;
  const DType stored = array.spec.dtype;
  const Index function = parse_integer(keys["cf"]).value_or(-1);
  const std::string unit = lower_case(keys["vunit"]) == "gray value" ? "" : unit_in(keys["vunit"]);
  if (stored == DType::float32 && !unit.empty()) array.spec.attributes.set(attribute::unit, unit);
  const bool fitted = function >= 0 && function <= 13 && keys.contains("c1");
  if (!(fitted || (function == density && stored == DType::uint8)) || size_of(stored) > 2 ||
      array.spec.find_axis(colour_axis))
    return array;

  std::array<double, 5> coefficients{};
  for (std::size_t i = 0; i < coefficients.size(); ++i) {
    const std::string key = fmt::format("c{}", i);
    const auto number = keys.contains(key) ? parse_number(keys[key]) : 0;
    if (!number) throw InputError(fmt::format("its ImageJ description has {}={}", key, keys[key]));
    coefficients.at(i) = *number;
  }
  // ImageJ stores 16-bit values unsigned. It adds 32,768 to signed ones, and a linear calibration
  // subtracts that again.
  const bool offset_only =
      function == 0 && coefficients[0] == -32768 && coefficients[1] == 1 && size_of(stored) == 2;
  Numbers table(size_of(stored) == 1 ? 256 : 65536);
  for (std::size_t i = 0; i < table.size(); ++i) {
    table[i] = calibrated(function, coefficients,
                          static_cast<double>(function == density && page.inverted ? 255 - i : i));
    if (keys["zeroclip"] == "true" && table[i] < 0) table[i] = 0;
    if (std::abs(table[i]) > std::numeric_limits<float>::max())
      table[i] = std::copysign(INFINITY, table[i]);
  }
  array = looked_up(array, stored == DType::int16 ? -32768 : 0, table,
                    offset_only ? DType::int16 : DType::float32);
  array.spec.attributes.set(attribute::unit, unit);
  return array;
}

}  // namespace

StoredArray imagej_stack(const Path& file, const Pages& pages) {
  ImagejKeys keys = imagej_keys(pages[0].description);
  StoredArray array = stack_by_keys(file, pages, keys);
  read_sizes(array.spec, pages[0], keys);
  apply_shape(array, pages, parse_spec_json(keys["lockstep"]));
  return with_calibrated_values(array, pages[0], keys);
}

}  // namespace lockstep::io::tiff
