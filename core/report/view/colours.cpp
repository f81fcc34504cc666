#include "core/report/view/colours.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/report/view/colour_tables.hpp"

namespace lockstep::view {
namespace {

/// The evenly spaced colours that define a map.
std::vector<Colour> anchors_of(ColourMap map) {
  switch (map) {
    case ColourMap::grey:
      return {0x000000, 0xffffff};
    case ColourMap::inverted:
      return {0xffffff, 0x000000};
    case ColourMap::viridis:
      return {viridis_table.begin(), viridis_table.end()};
    case ColourMap::inferno:
      return {inferno_table.begin(), inferno_table.end()};
    case ColourMap::cyclic:
      return {0x202030, 0x3c78c8, 0xf0f0f0, 0xc85a3c, 0x202030};
    case ColourMap::diverging:
      return {0x1450b4, 0xffffff, 0xbe141e};
    case ColourMap::heat:
      break;
  }
  return {0xffffff, 0xfdb863, 0xbe141e};
}

Colour blend(const std::vector<Colour>& anchors, double fraction) {
  const double place = std::clamp(fraction, 0.0, 1.0) * static_cast<double>(anchors.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), anchors.size() - 2);
  Colour colour = 0xff000000;
  for (const unsigned shift : {0U, 8U, 16U}) {
    const double level =
        std::lerp((anchors[below] >> shift) & 255U, (anchors[below + 1] >> shift) & 255U,
                  place - static_cast<double>(below));
    colour |= static_cast<Colour>(std::lround(level)) << shift;
  }
  return colour;
}

}  // namespace

double Shading::fraction(double value) const {
  if (!logarithmic) return (value - levels.low) / (levels.high - levels.low);
  return value > 0 ? std::log(value / levels.low) / std::log(levels.high / levels.low) : -HUGE_VAL;
}

double Shading::value(double fraction) const {
  return logarithmic ? levels.low * std::pow(levels.high / levels.low, fraction)
                     : std::lerp(levels.low, levels.high, fraction);
}

Colour colour_at(ColourMap map, double fraction) { return blend(anchors_of(map), fraction); }

void shade(const Raster& raster, const Shading& shading, std::span<Colour> pixels) {
  constexpr int last = 510;  // It is even, so that zero gets the exact middle of a diverging map.
  const std::vector<Colour> anchors = anchors_of(shading.map);
  std::array<Colour, last + 1> table{};
  for (int i = 0; i <= last; ++i) table[i] = blend(anchors, static_cast<double>(i) / last);
  const auto [low, high] = shading.levels;
  const double gain = last / (shading.logarithmic ? std::log2(high / low) : high - low);
  parallel_ranges(std::ssize(pixels), 1 << 16, {}, [&, from = low](Range run) {
    for (Index i = run.from; i < run.to; ++i) {
      const double value = raster.values[i];
      const double place =
          0.5 + gain * (shading.logarithmic ? std::log2(value / from) : value - from);
      const int entry = place > 0 ? static_cast<int>(std::min<double>(place, last)) : 0;
      pixels[i] = std::isfinite(value) ? table[entry] : not_finite_colour;
    }
  });
}

}  // namespace lockstep::view
