#pragma once

#include "core/pipeline/plan.hpp"

namespace lockstep::io {

/// Reads the headers of a pipeline's inputs, and completes each scan with its flats, darks and
/// angles. Those given as inputs take priority over those in the scan's own file.
Sources open_inputs(const Pipeline& pipeline);

/// The inputs for each scan of a series.
struct InputSeries {
  ArraySpec times;  ///< See Series.
  std::function<Sources(Index t)> at;
  bool shares_angles = true;
};

/// Does the same, but if an input is a series of scans, it sets `series` and returns the inputs for
/// the first. If `series` is null, it refuses a series of more than one scan.
Sources open_inputs_or_series(const Pipeline& pipeline, std::optional<InputSeries>* series);

}  // namespace lockstep::io
