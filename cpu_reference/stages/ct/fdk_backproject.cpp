#include <array>
#include <tuple>

#include "cpu_reference/interpolation.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/geometry.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// A value that changes by `step` from one voxel of a line to the next.
template <class W>
struct Linear {
  W first;
  W step;

  [[nodiscard]] W at(int x) const { return first + static_cast<W>(x) * step; }
};

/// The ray through voxel x of a line meets the detector, or a curved one's tangent plane, at
/// (row + v / w, column + u / w).
template <class W>
struct LineRays {
  W row;
  W column;
  Linear<W> u, v, w;
};

/// The two samples around each of some positions along a detector's axis, and their weights. A
/// sample beyond the detector has the weight 0.
template <class T>
struct LinearTaps {
  static constexpr int most = 128;

  std::array<int, most> before, after;
  std::array<T, most> before_weight, after_weight;

  /// The positions are overwritten. Each step is a loop of its own, so that none has a branch.
  void find(std::array<Wide<T>, most>& positions, int count, int length) {
    const auto end = static_cast<Wide<T>>(length);
    for (int x = 0; x < count; ++x) positions[x] = positions[x] > -1 ? positions[x] : -1;
    for (int x = 0; x < count; ++x) positions[x] = positions[x] < end ? positions[x] : end;
    for (int x = 0; x < count; ++x) {
      std::tie(before[x], after_weight[x]) = cell_of<T, int>(positions[x]);
      before_weight[x] = 1 - after_weight[x];
    }
    for (int x = 0; x < count; ++x) {
      const int cell = before[x];
      before[x] = std::max(0, std::min(cell, length - 1));
      after[x] = std::min(cell + 1, length - 1);
      before_weight[x] *= static_cast<T>(1 - std::abs(before[x] - cell));
      after_weight[x] *= static_cast<T>(after[x] > cell ? 1 : 0);
    }
  }
};

/// Adds one view, interpolated bilinearly and weighted by depth, to a line of voxels.
template <class T>
LOCKSTEP_VECTORISED void add_view(const T* frame, const ct::ProjectionGeometry& geometry,
                                  const LineRays<Wide<T>> rays, T* __restrict line) {
  using W = Wide<T>;
  constexpr int most = LinearTaps<T>::most;
  const Index pitch = geometry.columns;
  const double magnification = geometry.magnification;
  for (int first = 0; first < geometry.width; first += most) {
    const int count = std::min(most, static_cast<int>(geometry.width) - first);
    std::array<W, most> rows, columns;
    std::array<T, most> weights;
    const auto place = [&](int x, W scale, W aside) {
      weights[x] = static_cast<T>(squared(scale / magnification));
      rows[x] = rays.row + scale * rays.v.at(first + x);
      columns[x] = rays.column + aside;
    };
    if (const W step = geometry.arc_step; geometry.is_curved()) {
      for (int x = 0; x < count; ++x) {
        const W w = rays.w.at(first + x);
        const W tangent = step * rays.u.at(first + x) / w;
        place(x, 1 / (w * std::sqrt(1 + tangent * tangent)), std::atan(tangent) / step);
      }
    } else {
      for (int x = 0; x < count; ++x) {
        const W scale = 1 / rays.w.at(first + x);
        place(x, scale, scale * rays.u.at(first + x));
      }
    }
    LinearTaps<T> down, across;
    down.find(rows, count, static_cast<int>(geometry.rows));
    across.find(columns, count, static_cast<int>(geometry.columns));
    for (int x = 0; x < count; ++x) {
      const auto along = [&](Index row) {
        return across.before_weight[x] * frame[row * pitch + across.before[x]] +
               across.after_weight[x] * frame[row * pitch + across.after[x]];
      };
      line[first + x] += weights[x] * (down.before_weight[x] * along(down.before[x]) +
                                       down.after_weight[x] * along(down.after[x]));
    }
  }
}

template <class T>
void backproject_fdk(HostTask& task) {
  using W = Wide<T>;
  const ct::ProjectionGeometry geometry =
      geometry_of(task, task.input().spec(), task.outputs[0].spec());
  const Vector<T> scan = finite_input<T>(task);
  Vector<T> volume(geometry.voxels());
  parallel_ranges(geometry.depth * geometry.height, 8, task.monitor, [&](Range lines) {
    for (Index i = 0; i < std::ssize(geometry.views); ++i) {
      const ct::ViewVectors& view = geometry.views[i];
      // These give a point's columns, rows and source-to-detector distances, from the source or the
      // first pixel.
      const Vec across = view.across * (1 / view.across.dot(view.across));
      const Vec down = view.down * (1 / view.down.dot(view.down));
      const Vec origin = geometry.divergent ? view.source : view.corner;
      const Vec foot = origin - view.corner;
      const Vec normal = across.cross(down);
      const Vec depth = geometry.divergent ? normal * (-1 / normal.dot(foot)) : Vec();
      for (Index line = lines.from; line < lines.to; ++line) {
        const Index z = line / geometry.height;
        const Vec start = Vec{0, static_cast<double>(line % geometry.height),
                              geometry.planar ? 0 : static_cast<double>(z)} -
                          origin;
        const W u = start.dot(across), v = start.dot(down),
                w = geometry.divergent ? start.dot(depth) : 1;
        const W column = foot.dot(across),
                row = geometry.planar ? static_cast<W>(z) : foot.dot(down);
        add_view<T>(&scan[i * geometry.rows * geometry.columns], geometry,
                    {row, column, {u, across.x}, {v, down.x}, {w, depth.x}},
                    &volume[line * geometry.width]);
      }
    }
  });
  store(task, "output", volume);
}

}  // namespace

void fdk_backproject(HostTask& task) {
  with_precision(task, [&]<class T>(T) { backproject_fdk<T>(task); });
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
