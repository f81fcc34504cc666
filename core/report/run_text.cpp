#include "core/report/run_text.hpp"

#include "core/base/text.hpp"

namespace lockstep {

std::string run_text(const BackendInfo& backend, const std::vector<StageRun>& stages) {
  std::vector<Names> rows;
  rows.reserve(stages.size());
  for (const StageRun& stage : stages)
    rows.push_back({stage.id, format_seconds(stage.seconds), stage.summary()});
  return describe(backend) + "\n" + format_table(rows, "  ");
}

}  // namespace lockstep
