#pragma once

#include "cpu_reference/stage.hpp"

namespace lockstep::cpu {

std::vector<Implementation> scan_preparation_stages();
std::vector<Implementation> projection_stages();
std::vector<Implementation> iterative_tomography_stages();

void fourier_backproject(HostTask& task);

void remove_rings(HostTask& task);
void find_beam_decay(HostTask& task);
void remove_beam_decay(HostTask& task);
void normalize_stripes(HostTask& task);
void wavelet_stripes(HostTask& task);
void find_axis(HostTask& task);
void align_axis(HostTask& task);

/// As fdk_filter does, for any beam.
void weigh_and_filter(HostTask& task);

}  // namespace lockstep::cpu
