#pragma once

#include "core/stages/ct/projection_geometry.hpp"
#include "gpu/vectors.hpp"

namespace lockstep::gpu {

/// Where a point P falls on a view's detector: column (columns . P + column) / w, and row likewise,
/// with w = depths . P + depth, which is 1 on the detector.
struct Perspective {
  Vec columns;
  double column;
  Vec rows;
  double row;
  Vec depths;
  double depth;
};

/// A rig as kernels take it.
struct DeviceGeometry {
  const ct::View* views;
  const Perspective* perspectives;
  bool divergent;
  int count;
  int rows;
  int columns;
  int depth;
  int height;
  int width;
  double voxel;
  double magnification;
};

/// Values that are not finite count as 0. Every pointer is to device memory.
class Projector {
 public:
  Projector(const ct::ProjectionGeometry& rig, Pace pace);

  /// Joseph's, and its transpose.
  void apply(const float* volume, float* scan) const;
  void adjoint(const float* scan, float* volume) const;

  /// The back projection of FDK.
  void smear(const float* scan, float* volume) const;

 private:
  bool planar_;
  bool upright_;  ///< A voxel's column does not depend on its z, and no ray steps along z.
  Pace pace_;
  DeviceBuffer<ct::View> views_;
  DeviceBuffer<Perspective> perspectives_;
  DeviceGeometry rig_;
};

// planar.cu
void project_slices(const DeviceGeometry& rig, const float* volume, float* scan, const Pace& pace);
void gather_slices(const DeviceGeometry& rig, bool transposing, const float* scan, float* volume,
                   const Pace& pace);

// spatial.cu
void project_volume(const DeviceGeometry& rig, const float* volume, float* scan, const Pace& pace);
void gather_volume(const DeviceGeometry& rig, bool upright, const float* scan, float* volume,
                   const Pace& pace);

// feldkamp.cu
void smear_volume(const DeviceGeometry& rig, bool upright, const float* scan, float* volume,
                  const Pace& pace);

}  // namespace lockstep::gpu
