#pragma once

#include "core/api/context.hpp"
#include "core/io/file.hpp"
#include "core/verify/diagnose/diagnosis.hpp"

namespace lockstep::api {

/// A reproducer's folder. It is written under a hidden name, and appears whole or not at all.
class ReproducerFolder {
 public:
  /// Throws InputError now, before the work, if the folder holds anything or cannot be made.
  explicit ReproducerFolder(const Path& folder);

  /// Writes the files and runs them. `options` are those of the diagnosis.
  lockstep::diagnose::Reproducer write(const lockstep::diagnose::Diagnosis& diagnosis,
                                       const lockstep::diagnose::FailingCase& failing_case,
                                       const lockstep::diagnose::DiagnoseOptions& options,
                                       const Monitor& monitor);

  void commit();

 private:
  Path shown_;
  Path target_;
  TemporaryFolder hidden_;
};

/// Diagnoses, and writes and commits the reproducer if there is a folder for it.
lockstep::diagnose::Diagnosis diagnose_into(std::optional<ReproducerFolder>& folder,
                                            const Plan& plan,
                                            lockstep::diagnose::DiagnoseOptions options,
                                            const Observer& observer,
                                            const std::function<void(const StageTrial&)>& on_stage);

}  // namespace lockstep::api
