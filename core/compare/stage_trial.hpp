#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/compare/report.hpp"
#include "core/pipeline/observer.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep {

using BackendOpener = std::function<std::unique_ptr<Backend>(const std::string& name)>;

/// A backend that starts when it is first needed, and afresh after any failure: a crash or an
/// illegal address spoils a worker for good, and later stages still deserve a verdict.
class Side {
 public:
  Side(std::string name, BackendOpener open) : name_(std::move(name)), open_(std::move(open)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  const BackendInfo& info();

  /// Runs a step on these inputs, at the given precision.
  HostResult run(const Step& step, const Arrays& inputs, const Parameters& parameters,
                 Precision precision, const Monitor& monitor);

  /// The precision in which this side runs the step.
  Precision precision_for(const Step& step, const Arrays& inputs);

 private:
  std::string name_;
  BackendOpener open_;
  std::unique_ptr<Backend> backend_;
};

struct Sides {
  Side& tested;
  Side& reference;
  Side& cpu;  ///< Measures envelopes. It is the reference itself if that is a built-in CPU backend.
  bool require_identical = false;
};

struct StageTrial {
  StageReport report;
  std::vector<Array> tested;  ///< Empty if that side gave no result.
  std::vector<Array> reference;
  bool narrowed = false;  ///< The inputs were rounded to float32, as one side takes them.
};

/// Runs one step on both sides, from the same bits, and judges it. A backend's failure is a
/// verdict.
StageTrial try_stage(const Step& step, std::size_t index, Arrays inputs,
                     const Parameters& parameters, const Sides& sides, const Observer& observer);

}  // namespace lockstep
