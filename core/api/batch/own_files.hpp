#pragma once

#include <set>

#include "core/api/batch/item.hpp"
#include "core/api/batch/name_template.hpp"

namespace lockstep::batch {

/// Tells a batch's own files from its inputs, where a glob matches both. An output is its own if
/// its template gave it, or if its pipeline made it from one of the `inputs`. The outputs of
/// another batch are not, so one batch can follow another.
class OwnFiles {
 public:
  OwnFiles(const BatchRequest& request, const std::set<Path>& inputs);

  /// Whether it is the batch's table, list or report, an output of an earlier start, finished or
  /// not, or a folder of nothing else.
  [[nodiscard]] bool holds(const Path& path) const;

 private:
  [[nodiscard]] bool is_output(const Path& path) const;
  [[nodiscard]] bool is_output_folder(const Path& folder) const;

  std::string pipeline_;
  const std::set<Path>& inputs_;
  std::vector<NameTemplate> templates_;
  std::set<Path> named_;
};

}  // namespace lockstep::batch
