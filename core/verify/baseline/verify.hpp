#pragma once

#include <functional>

#include "core/verify/baseline/baseline.hpp"
#include "core/verify/compare/compare.hpp"

namespace lockstep::baseline {

struct Replay {
  Overrides overrides;
  std::optional<Pipeline>
      code;  ///< Its kernels and plugins replace the recorded ones of their ids.
  bool trust = false;
};

/// A baseline would run code of its own, which the user has not said that they trust.
struct UntrustedCode : InputError {
  using InputError::InputError;
  Names files;
};

/// The recorded pipeline as it is to be replayed. Throws UntrustedCode if that would run code from
/// the baseline which is not trusted.
Pipeline pipeline_to_replay(const Unpacked& baseline, const Replay& replay);

/// Notes on recorded code that will run, though the file that it came from has changed since.
Names stale_code_notes(const Unpacked& baseline, const Pipeline& replayed);

/// Runs each step on its recorded input, and holds it to its recorded output.
Report verify(const Unpacked& baseline, const Plan& plan, const CompareOptions& options,
              const Observer& observer, const TrialCallback& on_stage);

}  // namespace lockstep::baseline
