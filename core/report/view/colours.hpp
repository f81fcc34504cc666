#pragma once

#include <cstdint>

#include "core/report/view/measure.hpp"
#include "core/report/view/raster.hpp"

namespace lockstep::view {

using Colour = std::uint32_t;  ///< 0xAARRGGBB

/// Magenta, which no colour map uses.
constexpr Colour not_finite_colour = 0xffff00ff;

enum class ColourMap { grey, inverted, viridis, inferno, cyclic, diverging, heat };

struct Shading {
  Levels levels;
  ColourMap map = ColourMap::grey;
  bool logarithmic = false;

  /// `fraction` maps a value to its position between the levels, from 0 to 1. `value` is its
  /// inverse.
  [[nodiscard]] double fraction(double value) const;
  [[nodiscard]] double value(double fraction) const;

  bool operator==(const Shading&) const = default;
};

Colour colour_at(ColourMap map, double fraction);

void shade(const Raster& raster, const Shading& shading, std::span<Colour> pixels);

}  // namespace lockstep::view
