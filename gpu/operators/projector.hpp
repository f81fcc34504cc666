#pragma once

#include <array>
#include <optional>

#include "core/stages/ct/projection_geometry.hpp"
#include "gpu/base/progress.hpp"
#include "gpu/operators/fourier_slices.hpp"
#include "gpu/operators/linear_operator.hpp"

namespace lockstep::gpu {

/// A view's projection matrix. A point P falls on column (columns . P + column) / w, and on row
/// (rows . P + row) / w, with w = depths . P + depth, which is 1 on the detector.
struct ProjectionMatrix {
  Vec columns;
  double column;
  Vec rows;
  double row;
  Vec depths;
  double depth;
  /// No ray's direction, from the source to its pixel, is longer. The normals of its column's and
  /// its row's planes have that direction for their cross product, over this and `ray_scale`.
  double longest_ray;
  double ray_scale;
};

/// The most of the detector that a block of backproject_upright reads in a view. It has no columns
/// if that kernel does not take the geometry.
struct SheetWindow {
  int columns = 0;
  int rows = 0;
};

/// A view of a curved detector. The ray to the pixel in `row`, at the angle g from the axis, has
/// the direction ahead cos g + aside sin g + (0, 0, rise + row row_rise).
struct ArcView {
  Vec source;
  Vec ahead;  ///< This and `aside` are horizontal unit vectors.
  Vec aside;
  double rise;
  double row_rise;
};

/// A curved detector, whose `views` are null if it is flat.
struct Arc {
  const ArcView* views = nullptr;
  double step = 0;             ///< The angle from one column to the next.
  double center = 0;           ///< The axis's column.
  double source_distance = 0;  ///< The distance to the axis, in voxels.
  bool planar = false;
};

/// A projection geometry as kernels take it.
struct DeviceGeometry {
  const ct::ViewVectors* views;
  const ProjectionMatrix* matrices;
  bool divergent;
  bool upright;  ///< Rays cross slices but never step along z, and a voxel's column does not depend
                 ///< on z.
  std::array<bool, 3> may_step_along;
  int count;  ///< The number of views.
  int rows;
  int columns;
  int depth;
  int height;
  int width;
  double voxel;
  double magnification;
  double pixel;  ///< From one column to the next in the first view, in voxels.
  SheetWindow sheet_window = {};
  Arc arc = {};
};

/// A DeviceGeometry with the tables that it points to. Copies share the tables.
struct UploadedGeometry {
  UploadedGeometry(const ct::ProjectionGeometry& geometry);

  DeviceBuffer<ct::ViewVectors> views;
  DeviceBuffer<ProjectionMatrix> matrices;
  bool planar;  ///< Each slice has a detector row of its own.
  DeviceGeometry device;
  std::optional<FourierSlices> fourier;            ///< Present if the geometry is band-limited.
  std::optional<DeviceBuffer<ArcView>> arc_views;  ///< Present if the detector is curved.
};

void project_slices(const DeviceGeometry& geometry, const float* volume, float* scan,
                    const LaunchProgress& progress);
void project_volume(const DeviceGeometry& geometry, const float* volume, float* scan,
                    const LaunchProgress& progress);

/// With `transposing`, the adjoint of project_slices; otherwise the back projection of FDK.
void backproject_slices(const DeviceGeometry& geometry, bool transposing, const float* scan,
                        float* volume, const LaunchProgress& progress);

/// The adjoint of project_volume.
void backproject_volume(const DeviceGeometry& geometry, const float* scan, float* volume,
                        const LaunchProgress& progress);

/// The adjoint of either projection, for a curved detector.
void backproject_arc(const DeviceGeometry& geometry, const float* scan, float* volume,
                     const LaunchProgress& progress);

namespace operators {

/// The projector of Joseph (1982), from a volume to a scan. Values that are not finite count as 0.
LinearOperator<float> projector(const UploadedGeometry& uploaded,
                                const LaunchProgress& progress = {});

}  // namespace operators

}  // namespace lockstep::gpu
