#include "core/report/view/overlay.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/array/optics.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::view {
namespace {

/// Returns `below` times `kept` plus `above` times `added`, in each of red, green and blue.
Colour mixed(Colour below, double kept, Colour above, double added) {
  Colour sum = 0xff000000;
  for (const unsigned shift : {0U, 8U, 16U}) {
    const double level = kept * (below >> shift & 255U) + added * (above >> shift & 255U);
    sum |= static_cast<Colour>(std::min(level + 0.5, 255.0)) << shift;
  }
  return sum;
}

}  // namespace

int channel_axis(const ArraySpec& spec) {
  const int axis = spec.find_axis(spec.find_axis("sample") ? "sample" : "c").value_or(-1);
  return axis >= 0 && spec.extent(axis) >= 2 && spec.extent(axis) <= 8 ? axis : -1;
}

Colour channel_colour(const ArraySpec& spec, Index channel) {
  // Green and magenta come first, as most people who confuse red and green tell those apart.
  constexpr std::array<Colour, 8> usual{0x00ff00, 0xff00c0, 0x0080ff, 0xffc000,
                                        0x00ffff, 0xff3000, 0xa080ff, 0xc0c0c0};
  if (spec.find_axis("sample") && spec.extent(channel_axis(spec)) <= 4) {
    if (spec.extent(channel_axis(spec)) == 2) return channel == 0 ? 0xffffff : 0;
    return channel < 3 ? 0xff0000U >> 8 * channel : 0;  // The last of two or four is opacity.
  }
  const auto of_light = [](double nm) -> Colour {
    return nm < 490 ? 0x0060ff : nm < 560 ? 0x00ff00 : nm < 640 ? 0xff3000 : 0xff00c0;
  };
  const Numbers& wavelengths = spec.attributes[attribute::wavelength];
  std::vector<Colour> colours(wavelengths.size());
  std::ranges::transform(wavelengths, colours.begin(), of_light);
  const bool distinct = std::ranges::all_of(
      colours, [&](Colour one) { return std::ranges::count(colours, one) == 1; });
  const bool known = channel < std::ssize(colours) && std::ranges::count(wavelengths, 0.0) == 0;
  return known && distinct ? colours[channel] : usual.at(channel);
}

void add_channel(const Raster& raster, const Shading& shading, Colour colour,
                 std::span<Colour> pixels) {
  parallel_ranges(std::ssize(pixels), 1 << 16, {}, [&](Range run) {
    for (Index i = run.from; i < run.to; ++i) {
      const double value = raster.values[i];
      if (!std::isfinite(value) || pixels[i] == not_finite_colour) {
        pixels[i] = not_finite_colour;
      } else if (const double fraction = shading.fraction(value); fraction > 0) {
        pixels[i] = mixed(pixels[i], 1, colour, std::min(fraction, 1.0));
      }
    }
  });
}

Colour label_colour(Index label) {
  const double hue = 6 * std::fmod(static_cast<double>(label % 100'000) * std::numbers::phi, 1.0);
  Colour colour = 0xff000000;
  for (const auto& [shift, sector] : {std::pair(16U, 5.0), {8U, 3.0}, {0U, 1.0}}) {
    const double turn = std::fmod(sector + hue, 6.0);
    const double lack = std::clamp(std::min(turn, 4 - turn), 0.0, 1.0);
    colour |= static_cast<Colour>(255 - 200 * lack) << shift;
  }
  return colour;
}

void draw_labels(const Raster& labels, Index picked, std::span<Colour> pixels) {
  const auto label_at = [&](Index y, Index x) {
    return labels.values[std::clamp<Index>(y, 0, labels.height - 1) * labels.width +
                         std::clamp<Index>(x, 0, labels.width - 1)];
  };
  parallel_ranges(labels.height, 64, {}, [&](Range rows) {
    for (Index y = rows.from; y < rows.to; ++y) {
      for (Index x = 0; x < labels.width; ++x) {
        const double label = label_at(y, x);
        if (!(label >= 1 && label < 1e18)) continue;
        const bool chosen = static_cast<Index>(label) == picked;
        const Index reach = chosen ? 2 : 1;
        const bool edge = label_at(y - reach, x) != label || label_at(y + reach, x) != label ||
                          label_at(y, x - reach) != label || label_at(y, x + reach) != label;
        const Colour above = edge && chosen ? 0xffffffff : label_colour(static_cast<Index>(label));
        const double cover = edge ? 1 : chosen ? 0.6 : 0.3;
        Colour& pixel = pixels[y * labels.width + x];
        pixel = mixed(pixel, 1 - cover, above, cover);
      }
    }
  });
}

}  // namespace lockstep::view
