#pragma once

#include "core/stages/mri/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

std::vector<Implementation> mri_stages();

void coil_maps(HostTask& task);
void combine_maps(HostTask& task);
void reconstruct(HostTask& task);

/// As the stage centred_fft.
template <class T>
Vector<std::complex<T>> centred(const Vector<std::complex<T>>& values, const Volumes& shape,
                                bool inverse, const Monitor& monitor);

}  // namespace lockstep::cpu
