#pragma once

#include "core/api/new_folder.hpp"
#include "core/io/file.hpp"
#include "core/verify/diagnose/diagnosis.hpp"

namespace lockstep::api {

/// A reproducer's folder.
class ReproducerFolder {
 public:
  explicit ReproducerFolder(const Path& folder) : folder_(folder, "the reproducer") {}

  /// Writes the files and runs them. `options` are those of the diagnosis.
  lockstep::diagnose::Reproducer write(const lockstep::diagnose::Diagnosis& diagnosis,
                                       const lockstep::diagnose::FailingCase& failing_case,
                                       const lockstep::diagnose::DiagnoseOptions& options,
                                       const Monitor& monitor);

  void commit() { folder_.commit(); }

 private:
  NewFolder folder_;
};

/// Diagnoses, and writes and commits the reproducer if there is a folder for it.
lockstep::diagnose::Diagnosis diagnose_into(std::optional<ReproducerFolder>& folder,
                                            const Plan& plan,
                                            lockstep::diagnose::DiagnoseOptions options,
                                            const Observer& observer,
                                            const std::function<void(const StageTrial&)>& on_stage);

}  // namespace lockstep::api
