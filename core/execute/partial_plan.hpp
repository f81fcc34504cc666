#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/pipeline/plan.hpp"

namespace lockstep::execute {

/// A pipeline that may be unfinished or wrong, planned as far as it goes.
struct PartialPlan {
  Pipeline pipeline;
  Plan plan;            ///< It has the stages above the culprit.
  std::string culprit;  ///< The input or the stage that has the first problem.
  std::string problem;

  /// Fingerprints by key and by stage id. Two values with the same one have the same bits on one
  /// backend.
  std::map<std::string, std::size_t> fingerprints;

  /// Throws InputError if there is a problem, or no stage to run.
  void require_complete() const;

  /// The key of the last stage's first output. Throws as `require_complete` does.
  [[nodiscard]] const std::string& result() const;

  /// The steps that a key depends on, with that key as the target.
  [[nodiscard]] Plan plan_for(const std::string& key) const;
  /// The step that makes a key; null for a source.
  [[nodiscard]] const Step* maker(const std::string& key) const;
};

/// Opens a pipeline's inputs again only when they, or their files, have changed.
class Planner {
 public:
  using Opener = std::function<Sources(const Pipeline&)>;

  explicit Planner(Opener open) : open_(std::move(open)) {}

  PartialPlan operator()(const Pipeline& pipeline);

 private:
  void open(const Pipeline& pipeline);
  [[nodiscard]] std::string file_stamps() const;

  Opener open_;
  std::string opened_;  ///< The inputs, as text.
  std::string stamps_;
  Sources sources_;
};

}  // namespace lockstep::execute
