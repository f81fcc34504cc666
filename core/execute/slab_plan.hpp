#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/execute/slab.hpp"
#include "core/pipeline/plan.hpp"

namespace lockstep {

/// A step of a plan, on part of its arrays.
struct SlabStep {
  std::size_t step;
  Slab slab;
};

/// How to get a box of one array: what to read, and which steps to run on it in turn.
struct SlabPlan {
  std::string key;
  Box box;
  std::map<std::string, Box> reads;
  std::vector<SlabStep> steps;

  /// Whether `wanted` is the result, or is read by a step after the one at `position`.
  [[nodiscard]] bool needs(const Plan& plan, std::size_t position, const std::string& wanted) const;
};

/// Gives the slab of a step that makes a box of its first output, or nothing if that box is to be
/// read instead. `below` holds what the later steps need.
using SlabChooser =
    std::function<std::optional<Slab>(std::size_t step, const Box& wanted, const SlabPlan& below)>;

/// Goes up the pipeline from a box of one array to the regions that it is made from.
SlabPlan trace(const Plan& plan, const std::string& key, const Box& box, const SlabChooser& choose);

}  // namespace lockstep
