#pragma once

#include "core/api/check.hpp"
#include "core/verify/capture/values.hpp"
#include "core/verify/diff/arrays.hpp"

namespace lockstep::api {

/// Compares two arrays, two baselines, two folders of taps or two captures.
struct DiffRequest {
  std::string good;
  std::string bad;
  Names also_good;
  lockstep::diff::Rules rules;
  std::string reference = "cpu64";  ///< It decides between baselines.
  ReportFiles report;
  capture::BufferHints hints;
  bool rerun =
      false;  ///< The programs of two captures run again, to keep the values that are lacking.
  Arrays in_memory;  ///< A side that has one of these names is that array.
};

struct DiffResult : CheckResult {
  /// The arrays that a line of the report is about, if both sides have them.
  std::function<std::optional<lockstep::diff::Pair>(const StageReport&)> arrays;
  std::vector<Path> inputs;
};

DiffResult diff(const Context& context, const DiffRequest& request);

}  // namespace lockstep::api
