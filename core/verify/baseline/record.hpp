#pragma once

#include <functional>

#include "core/execute/run.hpp"
#include "core/io/outputs.hpp"
#include "core/verify/baseline/baseline.hpp"
#include "core/verify/compare/check_loop.hpp"
#include "core/verify/compare/compare.hpp"

namespace lockstep::baseline {

/// A plan on some or all of its data.
struct Part {
  Plan plan;
  double coverage = 1;
  std::string description;  ///< A text such as "row 7:9 of 16".
};

/// Cuts the middle out of the inputs, so that they and all outputs take at most that many bytes.
/// Throws InputError, with the least that is possible.
Part part_within(const Pipeline& pipeline, const Plan& plan, Precision precision, Index bytes);

struct Recording {
  BackendInfo backend;
  std::vector<StageRun> stages;
  Part part;
  Index bytes = 0;  ///< The size of the file.
};

/// Records a run, of at most `max_size` bytes of arrays, into a file that `outputs` has reserved
/// and will commit. Throws StageFailure for a stage that fails, changes memory that is not its own,
/// or disagrees with its own repeats.
Recording record(const Pipeline& pipeline, const Plan& plan, std::optional<Index> max_size,
                 const CompareOptions& options, const io::Path& file, io::Outputs& outputs,
                 const Observer& observer, const std::function<void(const StageRun&)>& on_stage);

}  // namespace lockstep::baseline
