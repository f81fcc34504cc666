#pragma once

#include <functional>
#include <optional>

#include "core/io/outputs.hpp"
#include "core/verify/compare/compare.hpp"
#include "core/verify/diff/arrays.hpp"

namespace lockstep::io {

/// Two arrays, two baselines or two folders of taps, opened.
struct StoredPair {
  std::function<Report(const diff::Rules&, const Monitor&)> compare;

  /// The arrays that a line of the report is about, if both sides have them.
  std::function<std::optional<diff::Pair>(const StageReport&)> arrays;
};

/// Protects their files in `outputs`. `judges` decide between baselines.
StoredPair open_pair(const std::string& good, const std::string& bad, const Names& also_good,
                     const CompareOptions& judges, Outputs& outputs);

}  // namespace lockstep::io
