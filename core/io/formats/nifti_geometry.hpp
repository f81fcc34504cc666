#pragma once

#include <nifti2_io.h>

#include "core/array/spec.hpp"

// These functions convert the fields of a NIfTI header that place its voxels in space and time. A
// version 2 header holds the fields for either version.
namespace lockstep::io::nifti {

/// The spec's axes must be in NIfTI's order, with any colour axis last.
void read_geometry(const nifti_2_header& header, ArraySpec& spec);
nifti_2_header geometry_of(const ArraySpec& spec);

template <class From, class To>
void copy_geometry(const From& from, To& to) {
  using Real = std::decay_t<decltype(to.toffset)>;
  for (int i = 0; i < 8; ++i) to.pixdim[i] = static_cast<Real>(from.pixdim[i]);
  for (int i = 0; i < 4; ++i) {
    to.srow_x[i] = static_cast<Real>(from.srow_x[i]);
    to.srow_y[i] = static_cast<Real>(from.srow_y[i]);
    to.srow_z[i] = static_cast<Real>(from.srow_z[i]);
  }
  to.quatern_b = static_cast<Real>(from.quatern_b);
  to.quatern_c = static_cast<Real>(from.quatern_c);
  to.quatern_d = static_cast<Real>(from.quatern_d);
  to.qoffset_x = static_cast<Real>(from.qoffset_x);
  to.qoffset_y = static_cast<Real>(from.qoffset_y);
  to.qoffset_z = static_cast<Real>(from.qoffset_z);
  to.toffset = static_cast<Real>(from.toffset);
  to.qform_code = static_cast<decltype(to.qform_code)>(from.qform_code);
  to.sform_code = static_cast<decltype(to.sform_code)>(from.sform_code);
  to.xyzt_units = static_cast<decltype(to.xyzt_units)>(from.xyzt_units & 63);
}

}  // namespace lockstep::io::nifti
