#pragma once

#include <tuple>

#include "core/api/local/prepared_step.hpp"

namespace lockstep::api {

/// A stage's parameters, by name, as the command line would spell them.
using Spellings = std::map<std::string, std::string>;

/// Reads them. Throws InputError.
StageDefinition define_stage(const std::string& kind, const Spellings& parameters);

/// The parameters with which a stage must run on a scan's flats or darks for those to fit its
/// result, or none if they fit as they are.
std::optional<Spellings> parameters_for_frames(const std::string& kind, const Spellings& parameters,
                                               const ArraySpec& scan, const Shape& frames);

struct StageRequest {
  std::string kind;
  Spellings parameters;
  bool all_outputs = false;
  LentInputs inputs;  ///< By port.
};

/// Runs one built-in stage as `run_here` does a pipeline. Planning takes longer than a small
/// kernel, so it remembers the plans of recent calls on a GPU. Any thread may use it.
class StageRunner {
 public:
  explicit StageRunner(Session& session) : session_(session) {}

  std::shared_ptr<const Completion> run(const Context& context, const Venue& venue,
                                        const StageRequest& request, const Allocator& allocate);

 private:
  using Key = std::tuple<std::string, Spellings, bool>;
  struct Known {
    InputSpecs inputs;
    std::shared_ptr<const PreparedStep> step;
  };

  std::shared_ptr<const PreparedStep> recall(const StageRequest& request);
  std::shared_ptr<const PreparedStep> remember(const StageRequest& request, const Plan& plan);

  Session& session_;
  std::mutex mutex_;
  std::multimap<Key, Known, std::less<>> known_;
};

}  // namespace lockstep::api
