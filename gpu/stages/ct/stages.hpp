#pragma once

#include "gpu/stages/ct/projector.hpp"
#include "gpu/task.hpp"

namespace lockstep::gpu {

std::vector<Implementation> scan_preparation_stages();
std::vector<Implementation> projection_stages();
std::vector<Implementation> iterative_tomography_stages();

ct::ProjectionGeometry projection_geometry(Task& task, const ArraySpec& scan,
                                           const ArraySpec& volume);

void remove_rings(Task& task);
void find_beam_decay(Task& task);
void remove_beam_decay(Task& task);
void normalize_stripes(Task& task);
void wavelet_stripes(Task& task);
void find_axis(Task& task);
void align_axis(Task& task);

/// For any beam.
void fdk_filter(Task& task);

}  // namespace lockstep::gpu
