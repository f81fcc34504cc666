// Slices share their geometry, so a group of them is interleaved and summed as one vector. Each
// 32 x 32 tile adds the views in order, with detector coordinates relative to the tile's corner,
// which is located in double. The verdict's envelope relies on both (docs/verdict.md).

#include <algorithm>
#include <array>

#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {
namespace {

constexpr int tile = 32;
constexpr int tile_window = 48;  // A tile's diagonal covers 31 sqrt(2) = 43.9 columns.

template <class T, int Slices>
class SliceGroup {
 public:
  struct alignas(Slices * sizeof(T)) SliceValues : std::array<T, Slices> {};

  explicit SliceGroup(HostTask& task)
      : task_(task),
        scan_(task.input().spec()),
        pitch_(scan_.extent(2) + 2 * Index{tile_window}),
        size_(task.outputs[0].spec().extent(2)),
        lines_(scan_.extent(0) * pitch_) {
    for (const Wide<T> angle : scan_.attributes[attribute::angles]) {
      steps_.push_back({std::cos(angle), -std::sin(angle)});
    }
  }

  void backproject(Range rows, const Monitor& monitor) {
    interleave(rows, {.stop = monitor.stop});
    const Index across = (size_ + tile - 1) / tile;
    parallel_for(across * across, monitor,
                 [&](Index i) { sum_tile(rows, i / across * tile, i % across * tile); });
  }

 private:
  /// How the detector coordinate changes from one pixel to the next.
  struct DetectorStep {
    Wide<T> x;
    Wide<T> y;
  };

  /// A view as one tile sees it. Coordinates count from `bins`.
  struct TileView {
    const SliceValues* bins;
    T corner;
    T step_x;
    T step_y;
  };

  /// A pixel's sums stay in registers while this many views are added.
  static constexpr int batch = 8;

  /// Copies the rows to `lines_`, where each view has a window's width of zeros on either side.
  void interleave(Range rows, const Monitor& monitor) {
    const auto in = task_.input().values<Stored<T>>();
    const Index columns = scan_.extent(2);
    parallel_for(scan_.extent(0), monitor, [&](Index view) {
      for (Index row = rows.from; row < rows.to; ++row) {
        const auto line = in.subspan((view * scan_.extent(1) + row) * columns, columns);
        for (Index i = 0; i < columns; ++i) {
          lines_[view * pitch_ + tile_window + i][row - rows.from] = finite_or_zero(line[i]);
        }
      }
    });
  }

  void sum_tile(Range rows, Index top, Index left) const {
    const double center = task_.outputs[0].spec().attributes[attribute::center].value_or(0);
    const Wide<T> x = static_cast<Wide<T>>(2 * left - size_ + 1) / 2;
    const Wide<T> y = static_cast<Wide<T>>(2 * top - size_ + 1) / 2;
    std::vector<SliceValues> sums(std::size_t{tile} * tile);
    std::array<TileView, batch> views{};
    int held = 0;
    for (Index view = 0; view < scan_.extent(0); ++view) {
      const DetectorStep step = steps_[view];
      const Wide<T> corner = center + x * step.x + y * step.y;
      const Wide<T> least =
          corner + (tile - 1) * (std::min<Wide<T>>(step.x, 0) + std::min<Wide<T>>(step.y, 0));
      const Index first = static_cast<Index>(std::floor(least)) - 1;
      if (first < -tile_window || first >= scan_.extent(2)) continue;
      views[held++] = {&lines_[view * pitch_ + tile_window + first],
                       static_cast<T>(corner - static_cast<Wide<T>>(first)), static_cast<T>(step.x),
                       static_cast<T>(step.y)};
      if (held < batch) continue;
      add_views(views.data(), sums.data());
      held = 0;
    }
    // The last batch is filled up with views of the zeros before the first line.
    std::fill(views.begin() + held, views.end(), TileView{lines_.data(), 0, 0, 0});
    if (held > 0) add_views(views.data(), sums.data());

    const auto out = task_.outputs[0].writable<Stored<T>>();
    for (Index z = rows.from; z < rows.to; ++z) {
      for (Index j = 0; j < std::min<Index>(tile, size_ - top); ++j) {
        for (Index i = 0; i < std::min<Index>(tile, size_ - left); ++i) {
          out[(z * size_ + top + j) * size_ + left + i] = sums[j * tile + i][z - rows.from];
        }
      }
    }
  }

  LOCKSTEP_VECTORISED static void add_views(const TileView* views, SliceValues* __restrict sums) {
    for (int j = 0; j < tile; ++j, sums += tile) {
      std::array<std::array<int, tile>, batch> offset;
      std::array<std::array<T, tile>, batch> weight;
      std::array<const T*, batch> bins;
      for (int v = 0; v < batch; ++v) {
        const T start = views[v].corner + static_cast<T>(j) * views[v].step_y;
        const T step = views[v].step_x;
        bins[v] = views[v].bins->data();
        for (int i = 0; i < tile; ++i) {
          const T u = start + static_cast<T>(i) * step;
          const auto bin = static_cast<int>(u);
          offset[v][i] = bin * Slices;
          weight[v][i] = u - static_cast<T>(bin);
        }
      }
      for (int i = 0; i < tile; ++i) {
#pragma omp simd
        for (int s = 0; s < Slices; ++s) {
          T sum = sums[i][s];
#pragma GCC unroll 8
          for (int v = 0; v < batch; ++v) {
            const T* below = bins[v] + offset[v][i];
            sum += below[s] + weight[v][i] * (below[Slices + s] - below[s]);
          }
          sums[i][s] = sum;
        }
      }
    }
  }

  HostTask& task_;
  const ArraySpec& scan_;
  Index pitch_;
  Index size_;
  std::vector<SliceValues> lines_;
  std::vector<DetectorStep> steps_;
};

template <class T, int Slices>
void backproject_in_groups(HostTask& task) {
  SliceGroup<T, Slices> group(task);
  const Index rows = task.input().spec().extent(1);
  const Index groups = (rows + Slices - 1) / Slices;
  for (Index i = 0; i < groups; ++i) {
    group.backproject({i * Slices, std::min(rows, (i + 1) * Slices)},
                      task.monitor.part(static_cast<double>(i), static_cast<double>(groups)));
  }
}

}  // namespace

void backproject(HostTask& task) {
  const Index rows = task.input().spec().extent(1);
  with_precision(task, [&]<class T>(T) {
    if (rows == 1) return backproject_in_groups<T, 1>(task);
    if (rows <= 4) return backproject_in_groups<T, 4>(task);
    // Up to 64 bytes are one vector, and keep a batch's windows in the cache.
    if (rows <= 8) return backproject_in_groups<T, 8>(task);
    return backproject_in_groups < T, sizeof(T) == 4 ? 16 : 8 > (task);
  });
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
