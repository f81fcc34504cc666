#include "gpu/operators/projector.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::gpu {
namespace {

/// The matrices come by Cramer's rule from P = source + w (corner - source + column across + row
/// down), or for a parallel beam P = corner + column across + row down + t direction.
std::vector<ProjectionMatrix> matrices_of(const ct::ProjectionGeometry& geometry) {
  std::vector<ProjectionMatrix> all;
  for (const auto& [source, corner, across, down] : geometry.views) {
    const Vec ray = geometry.divergent ? corner - source : source;
    const Vec from = geometry.divergent ? source : corner;
    const double scale = 1 / ray.dot(across.cross(down));
    const Vec columns = down.cross(ray) * scale;
    const Vec rows = ray.cross(across) * scale;
    const Vec depths = across.cross(down) * (geometry.divergent ? scale : 0);
    all.push_back({columns, -columns.dot(from), rows, -rows.dot(from), depths,
                   geometry.divergent ? -depths.dot(from) : 1});
  }
  return all;
}

bool is_upright(const ct::ProjectionGeometry& geometry, const ct::ViewVectors& view) {
  const Vec first = geometry.divergent ? view.corner - view.source : view.source;
  const double rise = geometry.divergent ? view.down.z * static_cast<double>(geometry.rows - 1) : 0;
  // No ray is shorter, seen from above, than the way to the detector's line.
  const double run =
      std::abs(first.cross(view.across).z) / std::hypot(view.across.x, view.across.y);
  return view.down.x == 0 && view.down.y == 0 && view.across.z == 0 &&
         std::max(std::abs(first.z), std::abs(first.z + rise)) < 0.7 * run;
}

}  // namespace

UploadedGeometry::UploadedGeometry(const ct::ProjectionGeometry& geometry)
    : upright(std::ranges::all_of(
          geometry.views, [&](const ct::ViewVectors& view) { return is_upright(geometry, view); })),
      views(geometry.views),
      matrices(matrices_of(geometry)),
      planar(geometry.planar),
      device{views.data(),
             matrices.data(),
             geometry.divergent,
             static_cast<int>(geometry.views.size()),
             static_cast<int>(geometry.rows),
             static_cast<int>(geometry.columns),
             static_cast<int>(geometry.depth),
             static_cast<int>(geometry.height),
             static_cast<int>(geometry.width),
             geometry.voxel,
             geometry.magnification} {}

LinearOperator<float> operators::projector(const UploadedGeometry& uploaded,
                                           const LaunchProgress& progress) {
  const DeviceGeometry& geometry = uploaded.device;
  const bool planar = uploaded.planar;
  return {Index{geometry.depth} * geometry.height * geometry.width,
          Index{geometry.count} * geometry.rows * geometry.columns,
          [=](const float* volume, float* scan) {
            (planar ? project_slices : project_volume)(uploaded.device, volume, scan, progress);
          },
          [=](const float* scan, float* volume) {
            planar ? backproject_slices(uploaded.device, true, scan, volume, progress)
                   : backproject_volume(uploaded.device, uploaded.upright, scan, volume, progress);
          }};
}

}  // namespace lockstep::gpu
