#pragma once

#include <map>
#include <string>

#include "core/execute/slab_plan.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep::execute {

/// A plan whose specs are those of one precision, and of the numbers that its stages have found so
/// far.
class Job {
 public:
  Job(Plan planned, Precision precision);

  void learn(const std::string& key, double number);

  /// Gives a step the parameters that its survey has found, or those that stand in for them.
  void settle(const Step& step, ParameterValues values);

  /// Parameters that come from other stages are absent until all of them are known.
  [[nodiscard]] Parameters parameters(const Step& step) const;
  [[nodiscard]] Derivation derive(const Step& step) const;

  [[nodiscard]] Precision precision_of(const Step& step) const;
  /// The type that the step works on that input in.
  [[nodiscard]] DType working_type(const Step& step, const std::string& port) const;

  /// Traces a box of one array through the steps that `takes` accepts. It is told what the steps
  /// below need.
  [[nodiscard]] SlabPlan trace(
      const std::string& key, const Box& box,
      const std::function<bool(const SlabStep&, const SlabPlan&)>& takes) const;

  Plan plan;

 private:
  void derive_all();

  Precision precision_;
  std::map<std::string, double> numbers_;
  std::map<std::string, ParameterValues> settled_;
};

/// Every step on all of its input.
SlabPlan whole_slab_plan(const Job& job);

}  // namespace lockstep::execute
