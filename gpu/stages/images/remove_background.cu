#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/images/remove_background.hpp"

namespace lockstep::gpu {
namespace {

struct CellPair {
  Index first;
  Index step;  ///< The step to the second cell: 1, or 0 if there is just one.
  double part;
};

__device__ CellPair cells_around(int pixel, Index pixels, Index cells) {
  const double place =
      (pixel + 0.5) * static_cast<double>(cells) / static_cast<double>(pixels) - 0.5;
  const Index first = max(Index{0}, min(static_cast<Index>(floor(place)), cells - 2));
  return {first, cells > 1 ? 1 : 0, place - static_cast<double>(first)};
}

}  // namespace

void BackgroundGrid::find_least(RealArray values, double* least) const {
  each_voxel(
      "finding the background", cells, [=, self = *this] __device__(Index i, const Voxel& at) {
        const Volumes& shape = self.shape;
        double own = INFINITY;
        for (Index y = divide_up(at.y * shape.height, self.cells.height);
             y * self.cells.height < (at.y + 1) * shape.height; ++y) {
          for (Index x = divide_up(at.x * shape.width, self.cells.width);
               x * self.cells.width < (at.x + 1) * shape.width; ++x) {
            const double value = value_at(values, (at.volume * shape.height + y) * shape.width + x);
            const double further = value_at(
                values, (at.volume * shape.height + min(y + 2, shape.height - 1)) * shape.width +
                            min(x + 2, shape.width - 1));
            if (isfinite(value)) own = fmin(own, fmax(self.sign * value, self.sign * further));
          }
        }
        least[i] = own;
      });
}

template <class T>
void subtract_background(const BackgroundGrid& grid, const T* in, const double* levels, T* out) {
  tabulate_voxels(
      "removing the background", out, grid.shape, [=] __device__(Index i, const Voxel& at) {
        const CellPair y = cells_around(at.y, grid.shape.height, grid.cells.height);
        const CellPair x = cells_around(at.x, grid.shape.width, grid.cells.width);
        const double* upper =
            levels + (at.volume * grid.cells.height + y.first) * grid.cells.width + x.first;
        const double* lower = upper + y.step * grid.cells.width;
        const double left = upper[0] + y.part * (lower[0] - upper[0]);
        const double right = upper[x.step] + y.part * (lower[x.step] - upper[x.step]);
        const double above = grid.sign * in[i] - (left + x.part * (right - left));
        return static_cast<T>(above < 0 ? 0 : above);
      });
}

template void subtract_background(const BackgroundGrid&, const float*, const double*, float*);
template void subtract_background(const BackgroundGrid&, const double*, const double*, double*);

}  // namespace lockstep::gpu
