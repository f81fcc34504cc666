#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/array/source.hpp"
#include "core/verify/compare/judge.hpp"

namespace lockstep {

/// A plane, or a curve, of both sides, small enough for a report. Where a pixel stands for several
/// elements it is the one that differs most, so a single wrong element stays visible.
struct Snapshot {
  struct Pixel {
    double tested = 0;  ///< Complex numbers are given by their magnitudes.
    double reference = 0;
    double difference = 0;  ///< Infinite where only one side is finite.
  };

  Index height = 1;
  Index width = 1;
  double aspect = 1;  ///< The plane's own height over its width.
  std::vector<Pixel> pixels;
  std::optional<Index> worst;  ///< The pixel that holds the worst element.
  std::string caption;
};

/// Takes the plane of the two longest axes through the worst element, or else the middle. A scalar
/// has none.
std::optional<Snapshot> take_snapshot(const Source& tested, const Source& reference,
                                      const Judgement& judgement, const Monitor& monitor);

}  // namespace lockstep
