#include "cpu_reference/stages/ct/projector.hpp"

#include <array>

#include "core/array/make.hpp"

namespace lockstep::cpu {

template <class T>
class Ray {
 public:
  using W = Wide<T>;

  Ray(const ct::ProjectionGeometry& rig, Index index) : planar_(rig.planar) {
    const ct::View& view = rig.views[index / (rig.rows * rig.columns)];
    const Index row = index / rig.columns % rig.rows;
    const auto parts = [](Vec v) { return std::array<W, 3>{v.x, v.y, v.z}; };
    std::array<W, 3> pixel = parts(view.corner);
    std::array<W, 3> along = parts(view.source);
    for (int i = 0; i < 3; ++i) {
      pixel[i] += static_cast<W>(index % rig.columns) * parts(view.across)[i] +
                  static_cast<W>(planar_ ? 0 : row) * parts(view.down)[i];
      if (rig.divergent) along[i] = pixel[i] - along[i];
    }
    for (const int other : {1, 2}) {
      if (std::abs(along[other]) > ct::steeper * std::abs(along[axis])) axis = other;
    }
    const std::array<Index, 3> sizes{rig.width, rig.height, rig.depth};
    const std::array<Index, 3> strides{1, rig.width, rig.width * rig.height};
    planes = {0, sizes[axis]};
    stride_ = strides[axis];
    first_ = planar_ ? row * strides[2] : 0;
    length = static_cast<T>(
        rig.voxel * std::sqrt(along[0] * along[0] + along[1] * along[1] + along[2] * along[2]) /
        std::abs(along[axis]));
    for (int i = 0; i < (planar_ ? 1 : 2); ++i) {
      const int other = i + (i >= axis ? 1 : 0);
      const W slope = along[other] / along[axis];
      sides_[i] = {pixel[other] - pixel[axis] * slope, slope, sizes[other], strides[other]};
      clip(sides_[i]);
    }
  }

  /// Calls `visit` with each voxel that it touches in those planes, and that voxel's weight.
  template <class Visit>
  void walk(Range within, Visit visit) const {
    for (Index k = std::max(within.from, planes.from); k < std::min(within.to, planes.to); ++k) {
      sides_[0].straddle(k, [&](Index near, T weight) {
        if (planar_) return visit(first_ + k * stride_ + near, weight);
        sides_[1].straddle(
            k, [&](Index far, T other) { visit(k * stride_ + near + far, weight * other); });
      });
    }
  }

  int axis = 0;
  Range planes;
  T length = 0;

 private:
  /// An axis that it does not step along.
  struct Side {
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

  /// Leaves the planes in which it is within two voxels of the volume.
  void clip(const Side& side) {
    const W low = -2 - side.start;
    const W high = static_cast<W>(side.size + 1) - side.start;
    if (side.slope == 0) {
      if (low > 0 || high < 0) planes.to = 0;
      return;
    }
    const auto plane = [&](W value) {
      return static_cast<Index>(std::ceil(std::clamp<W>(value, 0, 1e9)));
    };
    planes = {std::max(planes.from, plane(std::min(low / side.slope, high / side.slope))),
              std::min(planes.to, plane(std::max(low / side.slope, high / side.slope)))};
  }

  bool planar_;
  Index first_ = 0;
  Index stride_ = 0;
  std::array<Side, 2> sides_;
};

template <class T>
Vector<T> Projector<T>::apply(const Vector<T>& volume) const {
  Vector<T> scan(rig.rays());
  parallel_ranges(rig.rays(), 2048, monitor, [&](Range run) {
    for (Index i = run.from; i < run.to; ++i) {
      const Ray<T> ray(rig, i);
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
Vector<T> Projector<T>::adjoint(const Vector<T>& scan) const {
  constexpr Index batch = Index{1} << 15;
  Vector<T> volume(rig.voxels());
  const std::array<Index, 3> sizes{rig.width, rig.height, rig.depth};
  for (int axis = 0; axis < (rig.planar ? 2 : 3); ++axis) {
    for (Index first = 0; first < rig.rays(); first += batch) {
      monitor.report(static_cast<double>(axis * rig.rays() + first) /
                     static_cast<double>(3 * rig.rays()));
      std::vector<std::pair<Ray<T>, T>> rays;
      for (Index i = first; i < std::min(rig.rays(), first + batch); ++i) {
        if (const Ray<T> ray(rig, i); ray.axis == axis)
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

ct::ProjectionGeometry projection_geometry(const HostTask& task, const ArraySpec& scan,
                                           const ArraySpec& volume) {
  return ct::projection_geometry(scan, volume, task.parameters(),
                                 task.inputs.contains("vectors")
                                     ? values_of(task.inputs.at("vectors"))
                                     : std::vector<double>());
}

template struct Projector<float>;
template struct Projector<double>;
template struct Projector<long double>;

}  // namespace lockstep::cpu
