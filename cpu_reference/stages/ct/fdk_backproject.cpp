#include "cpu_reference/interpolation.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/ct/geometry.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
T bilinear(const T* frame, const ct::ProjectionGeometry& geometry, Wide<T> row, Wide<T> column) {
  if (!(column > -1 && column < geometry.columns && row > -1 && row < geometry.rows)) return 0;
  const auto [left, rightwards] = cell_of<T>(column);
  const auto [top, downwards] = cell_of<T>(row);
  const auto along = [&, first = left, part = rightwards](Index line) -> T {
    if (line < 0 || line >= geometry.rows) return 0;
    const T* values = frame + line * geometry.columns;
    return (first < 0 ? 0 : (1 - part) * values[first]) +
           (first + 1 < geometry.columns ? part * values[first + 1] : 0);
  };
  return downwards == 0 ? along(top) : (1 - downwards) * along(top) + downwards * along(top + 1);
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
        for (Index x = 0; x < geometry.width; ++x) {
          const W scale = 1 / (w + static_cast<W>(x) * depth.x);
          volume[line * geometry.width + x] +=
              static_cast<T>(squared(scale / geometry.magnification)) *
              bilinear(&scan[i * geometry.rows * geometry.columns], geometry,
                       row + scale * (v + static_cast<W>(x) * down.x),
                       column + scale * (u + static_cast<W>(x) * across.x));
        }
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
