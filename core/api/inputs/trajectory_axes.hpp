#pragma once

#include <optional>

#include "core/array/source.hpp"

// Which axes of samples and of weights are those of their trajectory, whose float64 points have
// their coordinates last. An axis with an empty name is known only by its length.
namespace lockstep::io {

/// Each point's distance from k = 0.
Numbers radii_of(const Array& points);

struct MatchedAxes {
  Array points;  ///< They are reshaped if the samples are flat and they are not, or the reverse.
  std::vector<int> places;  ///< The place of each of their axes among those of the samples.
};

/// `axes` are those of the samples that are longer than one. Where the lengths leave a doubt, the
/// samples are read, and the way wins that clearly puts their energy nearest k = 0.
std::optional<MatchedAxes> match_samples(const Array& points, const std::vector<Axis>& axes,
                                         const Source& samples);

/// A weight for each point, from weights that have some or all of their axes. Throws InputError
/// unless they do, and are real and not negative.
Array weights_for(const Array& weights, const Array& points);

}  // namespace lockstep::io
