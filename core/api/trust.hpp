#pragma once

#include <set>

#include "core/execute/partial_plan.hpp"

namespace lockstep::api {

/// The kernels and plugins that a user has agreed to run. Opening a pipeline in a window runs it,
/// which naming one on the command line does on purpose.
class Trust {
 public:
  explicit Trust(bool everything) : everything_(everything) {}

  void add(const Names& files) { files_.insert(files.begin(), files.end()); }
  /// The files of a pipeline's code that are not trusted. The examples that are installed with
  /// Lockstep always are.
  [[nodiscard]] Names lacking(const Pipeline& pipeline) const;
  /// Whether no stage down to the one that makes the key has such code.
  [[nodiscard]] bool covers(const execute::PartialPlan& partial_plan, const std::string& key) const;
  /// Throws InputError if the pipeline has such code.
  void require(const Pipeline& pipeline) const;

 private:
  bool everything_;
  std::set<std::string> files_;
};

}  // namespace lockstep::api
