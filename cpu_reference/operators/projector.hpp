#pragma once

#include "core/stages/ct/projection_geometry.hpp"
#include "cpu_reference/operators/linear_operator.hpp"

namespace lockstep::cpu::operators {

/// Joseph's projector (IEEE Trans. Med. Imaging 1, 192, 1982), from a volume to a scan. The adjoint
/// walks each ray in the same way, so it is the exact transpose.
template <class T>
LinearOperator<T> projector(const ct::ProjectionGeometry& geometry, const Monitor& monitor);

}  // namespace lockstep::cpu::operators
