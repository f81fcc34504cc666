#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/array/spec.hpp"
#include "core/stage/parameters.hpp"

namespace lockstep::mri {

/// A unit that a trajectory may be stored in: `factor` times it is cycles per the length.
struct TrajectoryUnit {
  enum class Length { pixel, field_of_view, millimetre, unknown };

  std::string_view name;
  Length length;
  double factor;
};

inline constexpr std::array trajectory_units{
    TrajectoryUnit{"cycles_per_pixel", TrajectoryUnit::Length::pixel, 1},
    TrajectoryUnit{"radians_per_pixel", TrajectoryUnit::Length::pixel, std::numbers::inv_pi / 2},
    TrajectoryUnit{"cycles_per_fov", TrajectoryUnit::Length::field_of_view, 1},
    TrajectoryUnit{"cycles_per_m", TrajectoryUnit::Length::millimetre, 1e-3},
    TrajectoryUnit{"radians_per_m", TrajectoryUnit::Length::millimetre, std::numbers::inv_pi / 2e3},
    TrajectoryUnit{"cycles_per_cm", TrajectoryUnit::Length::millimetre, 0.1},
    TrajectoryUnit{"cycles_per_mm", TrajectoryUnit::Length::millimetre, 1},
    TrajectoryUnit{"radians_per_cm", TrajectoryUnit::Length::millimetre, std::numbers::inv_pi / 20},
    TrajectoryUnit{"radians_per_mm", TrajectoryUnit::Length::millimetre, std::numbers::inv_pi / 2},
    TrajectoryUnit{"relative", TrajectoryUnit::Length::unknown, 1}};

/// What arrange_samples does: it sees its input with the axes of `seen`, and axis i of the result
/// is axis order[i] of those, before the axes of shots are merged.
struct SampleOrder {
  ArraySpec seen;
  std::vector<int> order;
};

SampleOrder sample_order(const ArraySpec& samples, const Parameters& parameters);

}  // namespace lockstep::mri
