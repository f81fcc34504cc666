#pragma once

#include "core/api/context.hpp"
#include "core/execute/partial_plan.hpp"

// What a user needs to know to check and to correct the parts of a scan.
namespace lockstep::api {

/// A series of files in a folder, which could be one of a scan's parts.
struct PartCandidate {
  std::string location;
  std::string label;  ///< Its pattern within the folder, and the number of its files.
  std::string part;   ///< What its name suggests: "scan", "flats", "darks" or "angles".
  Index files = 1;
};

/// The series in a folder and in its subfolders, the longest first.
std::vector<PartCandidate> part_candidates(const Path& folder);

/// Whether the message of an input's error says that its folder could be read in several ways.
bool is_ambiguity(const std::string& message);

/// The longest series for each part. The scan comes first.
std::vector<InputDefinition> likeliest_parts(const std::vector<PartCandidate>& candidates);

struct ScanReview {
  std::string problem;  ///< Why the inputs cannot be opened.
  std::string summary;  ///< A sentence on what was taken for each part; empty if it is no scan.
  std::map<std::string, std::string> found;  ///< Where the scan's own parts are, by their names.
  std::vector<PartCandidate> candidates;
  /// For a scan that has no angles, a full turn if its last view is like its first, or else half.
  std::optional<InputDefinition> suggested_angles;
};

/// Reviews a pipeline's first input.
ScanReview review_scan(const execute::PartialPlan& planned);

/// Selects the first scan if the pipeline takes one at a time and its input is a series.
Pipeline with_first_scan(Pipeline pipeline);

}  // namespace lockstep::api
