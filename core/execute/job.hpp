#pragma once

#include <map>
#include <string>

#include "core/execute/slab.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep::stream {

/// A plan whose specs are those of one precision, and of the numbers that its stages have found so
/// far.
class Job {
 public:
  Job(Plan planned, Precision precision);

  void learn(const std::string& key, double number);

  /// Those that come from other stages are absent until all of them are known.
  [[nodiscard]] Parameters parameters(const Step& step) const;
  [[nodiscard]] Derivation derive(const Step& step) const;

  [[nodiscard]] Precision precision_of(const Step& step) const;
  /// The type that the step works on that input in.
  [[nodiscard]] DType working_type(const Step& step, const std::string& port) const;

  Plan plan;

 private:
  void derive_all();

  Precision precision_;
  std::map<std::string, double> numbers_;
};

/// A step, on part of its arrays.
struct SlabStep {
  std::size_t step;
  Slab slab;
};

/// How to get a box of one array: what to read, and what to run on it in turn.
struct SlabPlan {
  std::string key;
  Box box;
  std::map<std::string, Box> reads;
  std::vector<SlabStep> legs;

  /// Whether a leg after that one reads the key, or it is the route's own.
  [[nodiscard]] bool needs(const Plan& plan, std::size_t leg, const std::string& wanted) const;
};

/// Goes up the pipeline from the key, through those steps that `takes` accepts. It is told what the
/// steps below need.
SlabPlan trace(const Job& job, const std::string& key, const Box& box,
               const std::function<bool(const SlabStep&, const SlabPlan&)>& takes);

/// Every step on all of its input.
SlabPlan whole_route(const Job& job);

/// Bytes.
struct MemoryEstimate {
  Index moved = 0;    ///< What is read and written.
  Index arrays = 0;   ///< The most that the worker holds at once,
  Index working = 0;  ///< and that with an estimate of the stages' own scratch on a GPU,
  Index on_cpu = 0;   ///< or on the CPU.
};

MemoryEstimate estimate_memory(const Job& job, const SlabPlan& route);

/// The bytes of the host that a job takes beside its slabs: to unpack its inputs and, if it is
/// `checked`, for the reference to redo a part of its largest stage.
Index overhead_of(const Job& job, bool checked);

}  // namespace lockstep::stream
