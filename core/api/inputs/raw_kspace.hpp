#pragma once

#include "core/io/file.hpp"
#include "core/pipeline/plan.hpp"

// What is done to an input of k-space as it is opened.
namespace lockstep::io {

/// Whether the array is the imaging lines of a file of raw MRI data.
bool is_raw_kspace(const FileContents& contents, const StoredArray& array);

/// The arrange_kspace or arrange_samples that reads an input as k-space, or null. Coil maps have
/// none.
const StageDefinition* kspace_stage(const Pipeline& pipeline, const std::string& name);

/// Centres an input and its calibration scan, if that stage's origin is "automatic".
void find_kspace_origins(Sources& sources, const Pipeline& pipeline, const std::string& name);

/// Matches each input that arrange_samples reads with its trajectory, once all inputs are open.
void match_trajectories(Sources& sources, const Pipeline& pipeline);

/// Corrects a selection of k-space, whose spacing is that of its image: a range makes the voxels
/// larger, and a step makes the field of view smaller.
void correct_voxels(ArraySpec& selected, const ArraySpec& whole,
                    const std::vector<Selection>& selections);

}  // namespace lockstep::io
