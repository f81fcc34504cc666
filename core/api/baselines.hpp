#pragma once

#include "core/api/check.hpp"
#include "core/verify/baseline/record.hpp"
#include "core/verify/baseline/verify.hpp"

namespace lockstep::api {

struct RecordRequest {
  PlannedPipeline subject;
  CheckSettings check;
  Path output;
  std::optional<Index>
      max_size;  ///< Part of the data is recorded, so that the arrays take no more.
  ReportFiles report;
};

struct RecordResult : Result {
  baseline::Recording recording;
};

RecordResult record(const Context& context, const RecordRequest& request);

struct VerifyRequest {
  Path baseline;
  CheckSettings check;  ///< By default the kind of backend that it was recorded on.
  baseline::Replay replay;
  ReportFiles report;
  /// Hears of the recorded side, once the baseline is open and may be run.
  std::function<void(const BackendInfo&)> on_open;
};

/// Throws baseline::UntrustedCode before it would run code that came in the file.
CheckResult verify(const Context& context, const VerifyRequest& request);

}  // namespace lockstep::api
