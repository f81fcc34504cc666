#pragma once

#include <map>
#include <string>

#include "core/array/store.hpp"
#include "core/execute/explorer.hpp"
#include "core/report/view/plane.hpp"
#include "core/verify/compare/report.hpp"

// Finding an artifact on which both backends agree.
namespace lockstep::api {

/// Each stage's first output at the time of pinning, by id.
struct Pin {
  BackendInfo backend;
  std::map<std::string, Array> outputs;
};

Pin pin_results(execute::Explorer& explorer, const execute::PartialPlan& partial_plan,
                ArrayStore store, const Observer& observer);

/// Sets each stage's first output beside the pinned one.
Report compare_with_pin(execute::Explorer& explorer, const execute::PartialPlan& partial_plan,
                        const Pin& pin, const Observer& observer,
                        const std::function<void(const StageReport&)>& on_stage);

/// The stages that a key depends on and can do without: each keeps its input's shape and unit.
Names optional_stages(execute::Explorer& explorer, const execute::PartialPlan& partial_plan,
                      const std::string& key);

/// The keys that lead to a key through each stage's main input, from a source on, and those that it
/// leads to likewise.
Names lineage(const execute::PartialPlan& partial_plan, std::string key);

/// Whether the key is a scan of which a stage needs all views for any one, so that a sinogram is
/// far less work than a projection.
bool is_made_by_sinograms(const execute::PartialPlan& partial_plan, const std::string& key);

/// What goes with an array of labels. Each key is empty if the plan has no such array.
struct LabelledImage {
  std::string image;  ///< The earliest array of the same shape that the labels were made from.
  std::string table;  ///< Their table of regions.
};

/// Returns nothing unless the key holds the labels of objects.
std::optional<LabelledImage> labelled_image(const execute::PartialPlan& partial_plan,
                                            const std::string& key);

/// The elements of another stage's array that belong with a region: the same indices along axes
/// that both have, and for a reconstructed region the detector rows and columns that see it.
/// The plane that shows them comes first.
std::pair<view::PlaneCut, Box> matching_plane(const ArraySpec& spec, const Box& region,
                                              const ArraySpec& other);

}  // namespace lockstep::api
