#pragma once

#include "gpu/stages/ct/scan.hpp"

namespace lockstep::gpu {

class Task;

/// Filters the lines into the output, where they may be already, and scales each view.
void ramp_filter(Task& task, Scan scan, const std::vector<float>& scales);

/// gain[k] = window[k] H[k] / length, for k from 0 to length / 2.
void ramp_gain(const double* window, Index length, float* gain);

/// Lines of a scan in the layout that RealFft takes.
struct LineBatch {
  float* padded;
  Index length;
  Index capacity;
  Index first;  ///< An index among the scan's views x rows lines.
  Index count;
};

enum class LinePadding { zero, edge, fade };
void pad_lines(Scan scan, LineBatch batch, LinePadding padding, Tally* not_finite);
void apply_gain(LineBatch batch, const float* gain);
void crop_lines(Scan scan, LineBatch batch, const float* view_scale, float* out);

}  // namespace lockstep::gpu
