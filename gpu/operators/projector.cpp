#include "gpu/operators/projector.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/operators/joseph_upright_adjoint.hpp"

namespace lockstep::gpu {
namespace {

/// The directions of the rays at a detector's corners, which bound all others.
std::array<Vec, 4> corner_rays(const ct::ProjectionGeometry& geometry,
                               const ct::ViewVectors& view) {
  if (!geometry.divergent) return {view.source, view.source, view.source, view.source};
  const Vec first = view.corner - view.source;
  const Vec across = view.across * static_cast<double>(geometry.columns - 1);
  const Vec down = view.down * static_cast<double>(geometry.rows - 1);
  return {first, first + across, first + down, first + across + down};
}

std::array<bool, 3> stepped_axes(const ct::ProjectionGeometry& geometry) {
  std::array<bool, 3> stepped{};
  for (const ct::ViewVectors& view : geometry.views) {
    std::array<double, 3> most{};
    double least_step = 0;
    for (int axis = 0; double Vec::* part : {&Vec::x, &Vec::y, &Vec::z}) {
      const auto [low, high] = std::ranges::minmax(corner_rays(geometry, view), {}, part);
      most[axis++] = std::max(-(low.*part), high.*part);
      least_step = std::max({least_step, low.*part, -(high.*part)});
    }
    for (int axis = 0; axis < 3; ++axis) stepped[axis] |= 1.001 * most[axis] >= least_step;
  }
  return stepped;
}

/// The matrices come by Cramer's rule from P = source + w (corner - source + column across + row
/// down), or for a parallel beam P = corner + column across + row down + t direction.
std::vector<ProjectionMatrix> matrices_of(const ct::ProjectionGeometry& geometry) {
  std::vector<ProjectionMatrix> all;
  for (const ct::ViewVectors& view : geometry.views) {
    const auto& [source, corner, across, down] = view;
    double longest = 0;
    for (const Vec ray : corner_rays(geometry, view)) longest = std::max(longest, ray.dot(ray));
    longest = 1.001 * std::sqrt(longest);
    const Vec ray = geometry.divergent ? corner - source : source;
    const Vec from = geometry.divergent ? source : corner;
    const double scale = 1 / ray.dot(across.cross(down));
    const Vec columns = down.cross(ray) * scale;
    const Vec rows = ray.cross(across) * scale;
    const Vec depths = across.cross(down) * (geometry.divergent ? scale : 0);
    all.push_back({columns, -columns.dot(from), rows, -rows.dot(from), depths,
                   geometry.divergent ? -depths.dot(from) : 1, longest,
                   1 / (longest * std::abs(scale))});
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

/// A shadow moves fastest where the volume is nearest the source, and at the ends of its range.
SheetWindow sheet_window_of(const ct::ProjectionGeometry& geometry) {
  const double diagonal = std::hypot(sheet_width + 1, sheet_planes - 1);
  const auto horizontal = [](Vec v) { return std::hypot(v.x, v.y); };
  double columns = 0;
  double rows = 0;
  for (const ProjectionMatrix& view : matrices_of(geometry)) {
    double nearest = HUGE_VAL;
    double row_slope = 0;
    for (int corner = 0; corner < 8; ++corner) {
      const Vec point{static_cast<double>(corner % 2 == 0 ? -1 : geometry.width),
                      static_cast<double>(corner % 4 < 2 ? -1 : geometry.height),
                      static_cast<double>(corner < 4 ? 0 : geometry.depth - 1)};
      const double w = view.depths.dot(point) + view.depth;
      const double row = (view.rows.dot(point) + view.row) / w;
      // A block must not see a right angle of the fan, nor lie beyond the range of a tile's rows.
      if (w < 2 * diagonal * horizontal(view.depths) || std::abs(row) > 1e5) return {};
      nearest = std::min(nearest, w);
      row_slope = std::max(row_slope, horizontal(view.rows - view.depths * row));
    }
    const double column_slope =
        std::max(horizontal(view.columns),
                 horizontal(view.columns - view.depths * static_cast<double>(geometry.columns)));
    const double step = std::abs(view.rows.z) / nearest;
    columns = std::max(columns, diagonal * column_slope / nearest + 2);
    // The rows that a voxel reaches on either side, and those that align the window.
    rows = std::max(rows, (sheet_depth - 1) * step + diagonal * row_slope / nearest +
                              2 * std::max(2.0, step + 1) + 10);
  }
  constexpr Index other_shared_bytes = Index{10} * 1024;
  if (2 * sizeof(float) * columns * rows >
      static_cast<double>(most_shared_bytes() - other_shared_bytes))
    return {};
  return {static_cast<int>(columns), static_cast<int>(rows) / 4 * 4};
}

/// The radius of a curved detector, in voxels.
double radius_of(const ct::ProjectionGeometry& geometry) {
  return std::hypot(geometry.views[0].across.x, geometry.views[0].across.y) / geometry.arc_step;
}

std::vector<ArcView> arc_views_of(const ct::ProjectionGeometry& geometry) {
  const double radius = radius_of(geometry);
  std::vector<ArcView> all;
  all.reserve(geometry.views.size());
  for (const auto& [source, corner, across, down] : geometry.views) {
    const Vec aside = across * (1 / std::sqrt(across.dot(across)));
    all.push_back(
        {source, {aside.y, -aside.x, 0}, aside, (corner.z - source.z) / radius, down.z / radius});
  }
  return all;
}

}  // namespace

UploadedGeometry::UploadedGeometry(const ct::ProjectionGeometry& geometry)
    : views(geometry.views),
      matrices(matrices_of(geometry)),
      planar(geometry.planar),
      device{views.data(),
             matrices.data(),
             geometry.divergent,
             !planar && std::ranges::all_of(geometry.views,
                                            [&](const ct::ViewVectors& view) {
                                              return is_upright(geometry, view);
                                            }),
             planar ? std::array{true, true, false} : stepped_axes(geometry),
             static_cast<int>(geometry.views.size()),
             static_cast<int>(geometry.rows),
             static_cast<int>(geometry.columns),
             static_cast<int>(geometry.depth),
             static_cast<int>(geometry.height),
             static_cast<int>(geometry.width),
             geometry.voxel,
             geometry.magnification,
             std::sqrt(geometry.views[0].across.dot(geometry.views[0].across))} {
  if (geometry.is_curved()) {
    device.arc = {arc_views.emplace(arc_views_of(geometry)).data(), geometry.arc_step,
                  geometry.center, radius_of(geometry) / geometry.magnification, planar};
    return;
  }
  if (device.upright) device.sheet_window = sheet_window_of(geometry);
  if (!geometry.band_limited) return;
  const Index middle_x = geometry.width / 2;
  const Index middle_y = geometry.height / 2;
  const Vec middle{static_cast<double>(middle_x), static_cast<double>(middle_y), 0};
  std::vector<Spoke> spokes;
  for (const ct::ViewVectors& view : geometry.views) {
    const Vec step = view.across * (1 / std::sqrt(view.across.dot(view.across)));
    spokes.push_back({step.x, step.y, step.dot(middle - view.corner),
                      std::max(std::abs(step.x), std::abs(step.y))});
  }
  fourier.emplace(spokes, geometry.columns,
                  Volumes{geometry.depth, 1, geometry.height, geometry.width}, geometry.voxel);
}

LinearOperator<float> operators::projector(const UploadedGeometry& uploaded,
                                           const LaunchProgress& progress) {
  const DeviceGeometry& geometry = uploaded.device;
  const bool planar = uploaded.planar;
  return {Index{geometry.depth} * geometry.height * geometry.width,
          Index{geometry.count} * geometry.rows * geometry.columns,
          [=](const float* volume, float* scan) {
            if (uploaded.fourier) return uploaded.fourier->project(volume, scan, progress);
            (planar ? project_slices : project_volume)(uploaded.device, volume, scan, progress);
          },
          [=](const float* scan, float* volume) {
            if (uploaded.fourier) return uploaded.fourier->backproject(scan, volume, progress);
            if (uploaded.arc_views) return backproject_arc(uploaded.device, scan, volume, progress);
            planar ? backproject_slices(uploaded.device, true, scan, volume, progress)
                   : backproject_volume(uploaded.device, scan, volume, progress);
          }};
}

}  // namespace lockstep::gpu
