#pragma once

#include "core/execute/partial_plan.hpp"

// What a user marks on a picture of a pipeline's array, as changes of that pipeline. A region is a
// box of the array under `key`, and counts along the axes that are named with it.
namespace lockstep::api {

struct MarkedRegion {
  const execute::PartialPlan& planned;
  std::string key;
  Box box;
  std::vector<int> axes;
};

/// Selects the region in an input, or adds a `crop` after a stage. A scan keeps all its views, and
/// a centre that was given as a number moves with its columns. Returns the input's or the new
/// stage's name.
std::string crop_to(Pipeline& pipeline, const MarkedRegion& region);

/// Whether the array is a scan with the detector of one from which the beam's change is removed.
bool takes_air_region(const execute::PartialPlan& planned, const std::string& key);

/// Measures the beam's change as the mean of the region in each view. Returns the measure's name.
std::string take_air_from(Pipeline& pipeline, const MarkedRegion& region);

/// Whether the array is a volume whose stage can reconstruct a part of it.
bool takes_volume_of_interest(const execute::PartialPlan& planned, const std::string& key);

/// Has that stage reconstruct the least square prism around the region, and returns its name. A
/// stage whose prism is centred on the axis is followed by a `crop`, whose name is returned.
std::string reconstruct_only(Pipeline& pipeline, const MarkedRegion& region);

/// The last stage that is told where the rotation axis lies on the detector of that scan, or null.
const Step* stage_with_axis(const execute::PartialPlan& planned, const std::string& key);

}  // namespace lockstep::api
