#include "gpu/base/each.cuh"
#include "gpu/stages/images/metrics.hpp"

namespace lockstep::gpu {

template <class T>
double sum_similarity(const T* a, const T* b, Volumes shape, double range) {
  constexpr int side = 7;
  const int deep = shape.dimensions == 3 ? side : 1;
  const double count = deep * side * side;
  const Volumes windows{shape.count, shape.depth - deep + 1, shape.height - side + 1,
                        shape.width - side + 1};
  return sum_voxels("scoring", windows,
                    [=] __device__(Index, const Voxel& at) {
                      const Index corner = offset_of(shape, at);
                      double sum_a = 0;
                      double sum_b = 0;
                      double squares = 0;
                      double products = 0;
                      for (int line = 0; line < deep * side; ++line) {
                        const Index row =
                            corner + (line / side * shape.height + line % side) * shape.width;
                        for (int k = 0; k < side; ++k) {
                          const double x = double{a[row + k]} - a[corner];
                          const double y = double{b[row + k]} - b[corner];
                          sum_a += x;
                          sum_b += y;
                          squares += x * x + y * y;
                          products += x * y;
                        }
                      }
                      const double mean_a = a[corner] + sum_a / count;
                      const double mean_b = b[corner] + sum_b / count;
                      const double light = power(0.01 * range);
                      const double contrast = power(0.03 * range) * (count - 1);
                      return Totals{(2 * mean_a * mean_b + light) /
                                    (power(mean_a) + power(mean_b) + light) *
                                    ((2 * (products - sum_a * sum_b / count) + contrast) /
                                     (squares - (power(sum_a) + power(sum_b)) / count + contrast))};
                    })
      .front()
      .first;
}

template double sum_similarity(const float*, const float*, Volumes, double);
template double sum_similarity(const double*, const double*, Volumes, double);

}  // namespace lockstep::gpu
