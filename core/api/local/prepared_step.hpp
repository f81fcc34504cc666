#pragma once

#include <algorithm>

#include "core/api/local/lent.hpp"

namespace lockstep::api {

/// Gives the caller's memory, at the venue, for the result with that index.
using Allocator = std::function<void*(std::size_t result, const ArraySpec& spec)>;

/// A plan of one step, with all worked out that does not depend on its inputs' values. The stage
/// writes straight into the caller's memory, and its counts are left for later.
class PreparedStep {
 public:
  PreparedStep(const Plan& plan, Precision backend);

  static bool suits(const Plan& plan) {
    return plan.steps.size() == 1 && plan.steps[0].references.empty() &&
           std::ranges::none_of(plan.targets,
                                [&](const std::string& key) { return plan.sources.contains(key); });
  }

  /// `read` gives the source with that key, as that spec.
  using Reader = std::function<Handle(const std::string& key, const ArraySpec& spec)>;

  PendingWork run(const Context& context, GuestBackend& backend, const Reader& read,
                  const LentInputs& inputs, const Allocator& allocate) const;

 private:
  Step step_;
  InputSpecs specs_;
  Call call_;
  Names warnings_;
  std::vector<std::size_t> targets_;  ///< Indices of its outputs.
};

/// Queues some work, and holds the owners of its inputs until that is complete, even if it throws
/// halfway. Returns its end, if anything waits for that.
std::shared_ptr<const Completion> see_through(Session& session, GuestBackend& backend,
                                              const LentInputs& inputs,
                                              const std::function<PendingWork()>& queue);

}  // namespace lockstep::api
