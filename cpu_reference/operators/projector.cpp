#include "cpu_reference/operators/projector.hpp"

#include <array>

#include "cpu_reference/interpolation.hpp"
#include "cpu_reference/operators/fourier_slices.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu::operators {
namespace {

/// A ray that steps from plane to plane along the axis that it runs most nearly along.
template <class T>
class Ray {
 public:
  using W = Wide<T>;

  Ray(const ct::ProjectionGeometry& geometry, Index index) : planar_(geometry.planar) {
    const ct::ViewVectors& view = geometry.views[index / (geometry.rows * geometry.columns)];
    const Index row = index / geometry.columns % geometry.rows;
    const auto parts = [](Vec v) { return std::array<W, 3>{v.x, v.y, v.z}; };
    std::array<W, 3> pixel = parts(view.corner);
    std::array<W, 3> along = parts(view.source);
    // A curved detector leaves its tangent plane by `sag` times the way from there to the source.
    auto column = static_cast<W>(index % geometry.columns);
    W sag = 0;
    if (geometry.is_curved()) {
      const W angle = (column - geometry.center) * geometry.arc_step;
      column = geometry.center + std::sin(angle) / geometry.arc_step;
      sag = 1 - std::cos(angle);
    }
    for (int i = 0; i < 3; ++i) {
      const W across = parts(view.across)[i];
      const W inwards = i < 2 ? sag * (along[i] - pixel[i] - geometry.center * across) : 0;
      pixel[i] +=
          column * across + static_cast<W>(planar_ ? 0 : row) * parts(view.down)[i] + inwards;
      if (geometry.divergent) along[i] = pixel[i] - along[i];
    }
    for (const int other : {1, 2}) {
      if (std::abs(along[other]) > ct::steeper * std::abs(along[axis])) axis = other;
    }
    const std::array<Index, 3> sizes{geometry.width, geometry.height, geometry.depth};
    const std::array<Index, 3> strides{1, geometry.width, geometry.width * geometry.height};
    planes = {0, sizes[axis]};
    stride_ = strides[axis];
    first_ = planar_ ? row * strides[2] : 0;
    length =
        static_cast<T>(geometry.voxel *
                       std::sqrt(along[0] * along[0] + along[1] * along[1] + along[2] * along[2]) /
                       std::abs(along[axis]));
    for (int i = 0; i < (planar_ ? 1 : 2); ++i) {
      const int other = i + (i >= axis ? 1 : 0);
      const W slope = along[other] / along[axis];
      cross_axes_[i] = {pixel[other] - pixel[axis] * slope, slope, sizes[other], strides[other]};
      clip(cross_axes_[i]);
    }
  }

  /// Calls `visit` with each voxel that the ray touches in those planes, and that voxel's weight.
  template <class Visit>
  void walk(Range within, Visit visit) const {
    for (Index k = std::max(within.from, planes.from); k < std::min(within.to, planes.to); ++k) {
      cross_axes_[0].straddle(k, [&](Index near, T weight) {
        if (planar_) return visit(first_ + k * stride_ + near, weight);
        cross_axes_[1].straddle(
            k, [&](Index far, T other) { visit(k * stride_ + near + far, weight * other); });
      });
    }
  }

  int axis = 0;
  Range planes;
  T length = 0;

 private:
  /// The ray's position along an axis that it does not step along is start + plane * slope.
  struct CrossAxis {
    W start = 0;
    W slope = 0;
    Index size = 0;
    Index stride = 0;

    template <class Visit>
    void straddle(Index plane, Visit visit) const {
      const auto [cell, fraction] = cell_of<T>(start + static_cast<W>(plane) * slope);
      if (cell >= 0 && cell < size) visit(cell * stride, 1 - fraction);
      if (cell >= -1 && cell + 1 < size) visit((cell + 1) * stride, fraction);
    }
  };

  /// Keeps only the planes in which the ray is within two voxels of the volume.
  void clip(const CrossAxis& cross) {
    const W low = -2 - cross.start;
    const W high = static_cast<W>(cross.size + 1) - cross.start;
    if (cross.slope == 0) {
      if (low > 0 || high < 0) planes.to = 0;
      return;
    }
    const auto plane = [&](W value) {
      return static_cast<Index>(std::ceil(std::clamp<W>(value, 0, 1e9)));
    };
    planes = {std::max(planes.from, plane(std::min(low / cross.slope, high / cross.slope))),
              std::min(planes.to, plane(std::max(low / cross.slope, high / cross.slope)))};
  }

  bool planar_;
  Index first_ = 0;
  Index stride_ = 0;
  std::array<CrossAxis, 2> cross_axes_;
};

template <class T>
Vector<T> project_rays(const ct::ProjectionGeometry& geometry, const Vector<T>& volume,
                       const Monitor& monitor) {
  Vector<T> scan(geometry.rays());
  parallel_ranges(geometry.rays(), 2048, monitor, [&](Range run) {
    for (Index i = run.from; i < run.to; ++i) {
      const Ray<T> ray(geometry, i);
      T sum = 0;
      ray.walk(ray.planes, [&](Index voxel, T weight) { sum += weight * volume[voxel]; });
      scan[i] = ray.length * sum;
    }
  });
  return scan;
}

/// Rays that step along one axis share no voxel between different planes of it, so threads take
/// planes. A voxel's sum has the same order however many there are.
template <class T>
Vector<T> backproject_rays(const ct::ProjectionGeometry& geometry, const Vector<T>& scan,
                           const Monitor& monitor) {
  constexpr Index batch = Index{1} << 15;
  Vector<T> volume(geometry.voxels());
  const std::array<Index, 3> sizes{geometry.width, geometry.height, geometry.depth};
  for (int axis = 0; axis < (geometry.planar ? 2 : 3); ++axis) {
    for (Index first = 0; first < geometry.rays(); first += batch) {
      monitor.report(static_cast<double>(axis * geometry.rays() + first) /
                     static_cast<double>(3 * geometry.rays()));
      std::vector<std::pair<Ray<T>, T>> rays;
      for (Index i = first; i < std::min(geometry.rays(), first + batch); ++i) {
        if (const Ray<T> ray(geometry, i); ray.axis == axis)
          rays.emplace_back(ray, ray.length * scan[i]);
      }
      parallel_ranges(rays.empty() ? 0 : sizes[axis], 32, {monitor.stop}, [&](Range planes) {
        for (const auto& [ray, value] : rays)
          ray.walk(planes, [&, amount = value](Index voxel, T weight) {
            volume[voxel] += weight * amount;
          });
      });
    }
  }
  return volume;
}

template <class T>
LinearOperator<T> fourier_pair(const ct::ProjectionGeometry& geometry, const Monitor& monitor) {
  const Index middle_x = geometry.width / 2;
  const Index middle_y = geometry.height / 2;
  std::vector<ParallelView<T>> views;
  for (const ct::ViewVectors& view : geometry.views) {
    const Wide<T> length = std::hypot(Wide<T>{view.across.x}, Wide<T>{view.across.y});
    const Wide<T> x = view.across.x / length;
    const Wide<T> y = view.across.y / length;
    views.push_back({x, y,
                     x * (static_cast<Wide<T>>(middle_x) - view.corner.x) +
                         y * (static_cast<Wide<T>>(middle_y) - view.corner.y),
                     std::max(std::abs(x), std::abs(y))});
  }
  return fourier_slices<T>(views, geometry.columns,
                           {geometry.depth, 1, geometry.height, geometry.width}, geometry.voxel,
                           monitor);
}

}  // namespace

template <class T>
LinearOperator<T> projector(const ct::ProjectionGeometry& geometry, const Monitor& monitor) {
  if (geometry.band_limited) return fourier_pair<T>(geometry, monitor);
  const auto held = shared(geometry);
  return {geometry.voxels(), geometry.rays(),
          [=](const Operand<T>& volume) { return project_rays(*held, volume.values(), monitor); },
          [=](const Operand<T>& scan) { return backproject_rays(*held, scan.values(), monitor); }};
}

template LinearOperator<float> projector(const ct::ProjectionGeometry&, const Monitor&);
template LinearOperator<double> projector(const ct::ProjectionGeometry&, const Monitor&);
template LinearOperator<long double> projector(const ct::ProjectionGeometry&, const Monitor&);

}  // namespace lockstep::cpu::operators
