#pragma once

#include "gpu/array/fft.hpp"
#include "gpu/array/line_fft.hpp"
#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

class Task;

/// Filters the lines into the output, where they may be already, and scales each view.
/// `arc_step` is the angle between a curved detector's columns.
void ramp_filter(Task& task, Scan scan, const std::vector<float>& scales, double arc_step = 0);

/// gain[k] = window[k] H[k] / length, for k from 0 to length / 2.
void ramp_gain(FftPlans& plans, const double* window, Index length, double arc_step, float* gain);

enum class LinePadding { zero, edge, fade };

struct RampFilter {
  Scan scan;
  LineFft fft;  ///< Its real lines are the padded ones.
  LinePadding padding;
  const float* gain;
  const float* view_scales;
};

/// `lines` counts among the scan's views x rows.
void filter_lines(const RampFilter& filter, Range lines, float* out, Tally* not_finite);

}  // namespace lockstep::gpu
