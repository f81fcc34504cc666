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

std::string volumes_text(const std::map<Index, std::vector<StageRun>>& volumes) {
  if (volumes.size() < 2) return "";
  std::vector<Names> rows;
  for (const auto& [t, stages] : volumes) {
    rows.push_back({"t " + std::to_string(t)});
    for (const StageRun& stage : stages) {
      if (stage.value()) rows.back().push_back(stage.id + ": " + stage.summary());
    }
  }
  return "\nThe times are those of " + counted(std::ssize(volumes), "scan") + ", run one by one" +
         (rows[0].size() > 1 ? ":\n" + format_table(rows, "  ") : ".\n");
}

}  // namespace lockstep
