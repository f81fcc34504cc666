#pragma once

#include <set>

#include "core/api/batch/item.hpp"
#include "core/api/batch/name_template.hpp"

namespace lockstep::batch {

/// Tells a batch's own files from its inputs, where a glob matches both. The outputs of a batch
/// with other templates are not its own, so one batch can follow another.
class OwnFiles {
 public:
  explicit OwnFiles(const BatchRequest& request);

  /// Whether it is the batch's table, list or report, an output of an earlier start, finished or
  /// not, or a folder of nothing else.
  [[nodiscard]] bool holds(const Path& path) const;

 private:
  [[nodiscard]] bool is_output(const Path& path) const;
  [[nodiscard]] bool is_output_folder(const Path& folder) const;

  std::vector<NameTemplate> templates_;
  std::set<Path> named_;
};

}  // namespace lockstep::batch
