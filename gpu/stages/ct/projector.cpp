#include "gpu/stages/ct/projector.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep::gpu {
namespace {

/// By Cramer's rule, from P = source + w (corner - source + column across + row down), or for a
/// parallel beam P = corner + column across + row down + t direction.
std::vector<Perspective> perspectives_of(const ct::ProjectionGeometry& rig) {
  std::vector<Perspective> all;
  for (const auto& [source, corner, across, down] : rig.views) {
    const Vec ray = rig.divergent ? corner - source : source;
    const Vec from = rig.divergent ? source : corner;
    const double scale = 1 / ray.dot(across.cross(down));
    const Vec columns = down.cross(ray) * scale;
    const Vec rows = ray.cross(across) * scale;
    const Vec depths = across.cross(down) * (rig.divergent ? scale : 0);
    all.push_back({columns, -columns.dot(from), rows, -rows.dot(from), depths,
                   rig.divergent ? -depths.dot(from) : 1});
  }
  return all;
}

bool is_upright(const ct::ProjectionGeometry& rig, const ct::View& view) {
  const Vec first = rig.divergent ? view.corner - view.source : view.source;
  const double rise = rig.divergent ? view.down.z * static_cast<double>(rig.rows - 1) : 0;
  // No ray is shorter, seen from above, than the way to the detector's line.
  const double run =
      std::abs(first.cross(view.across).z) / std::hypot(view.across.x, view.across.y);
  return view.down.x == 0 && view.down.y == 0 && view.across.z == 0 &&
         std::max(std::abs(first.z), std::abs(first.z + rise)) < 0.7 * run;
}

}  // namespace

Projector::Projector(const ct::ProjectionGeometry& rig, Pace pace)
    : planar_(rig.planar),
      upright_(std::ranges::all_of(rig.views,
                                   [&](const ct::View& view) { return is_upright(rig, view); })),
      pace_(std::move(pace)),
      views_(rig.views),
      perspectives_(perspectives_of(rig)),
      rig_{views_.data(),
           perspectives_.data(),
           rig.divergent,
           static_cast<int>(rig.views.size()),
           static_cast<int>(rig.rows),
           static_cast<int>(rig.columns),
           static_cast<int>(rig.depth),
           static_cast<int>(rig.height),
           static_cast<int>(rig.width),
           rig.voxel,
           rig.magnification} {}

void Projector::apply(const float* volume, float* scan) const {
  (planar_ ? project_slices : project_volume)(rig_, volume, scan, pace_);
}

void Projector::adjoint(const float* scan, float* volume) const {
  planar_ ? gather_slices(rig_, true, scan, volume, pace_)
          : gather_volume(rig_, upright_, scan, volume, pace_);
}

void Projector::smear(const float* scan, float* volume) const {
  planar_ ? gather_slices(rig_, false, scan, volume, pace_)
          : smear_volume(rig_, upright_, scan, volume, pace_);
}

}  // namespace lockstep::gpu
