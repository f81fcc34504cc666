// Along the longest axis, each pixel finds the nearest one of the background from words of bits.
// Along each other axis, it then finds the one that gives it the least squared distance. That
// place never moves backwards along a line (Aggarwal et al. 1987), so ever finer grids of pixels
// search only between their neighbours' places, and a line of n takes at most n log n steps.

#include <bit>
#include <climits>

#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/stages/images/distance.hpp"

namespace lockstep::gpu {
namespace {

constexpr int word_pixels = 32;

/// The shape with another length along one axis.
Volumes with_length(Volumes shape, int axis, Index length) {
  (axis == 0 ? shape.width : axis == 1 ? shape.height : shape.depth) = length;
  return shape;
}

__device__ Voxel moved_to(Voxel at, int axis, int position) {
  (axis == 0 ? at.x : axis == 1 ? at.y : at.z) = position;
  return at;
}

/// Writes the squared distance to the background along one axis, or `most` if that is less.
void square_gaps(RealArray mask, Volumes shape, int axis, Index length, float size, float most,
                 float* out) {
  constexpr int none = INT_MAX;
  const Volumes words = with_length(shape, axis, divide_up(length, word_pixels));
  const DeviceBuffer<unsigned> background(words.size());
  // The last place of the background up to a word's end, negated, and the first from its start on.
  DeviceBuffer<int2> nearest(words.size());
  DeviceBuffer<int2> wider(words.size());
  each_voxel("packing the background", words,
             [=, bits = background.data(), ends = nearest.data()] __device__(Index i, Voxel at) {
               const int start = axis_at(words, at, axis).position * word_pixels;
               const Index first = offset_of(shape, moved_to(at, axis, start));
               const AxisPosition view = axis_at(shape, at, axis);
               unsigned word = 0;
               for (int k = 0; k < min(word_pixels, view.length - start); ++k)
                 word |= static_cast<unsigned>(value_at(mask, first + k * view.stride) == 0) << k;
               bits[i] = word;
               ends[i] = word == 0 ? int2{none, none}
                                   : int2{__clz(word) - 31 - start, start + __ffs(word) - 1};
             });
  for (Index step = 1; step * word_pixels < length; step *= 2, std::swap(nearest, wider)) {
    tabulate_voxels("passing the background on", wider.data(), words,
                    [=, ends = nearest.data()] __device__(Index i, const Voxel& at) {
                      const AxisPosition view = axis_at(words, at, axis);
                      const Index back = view.position >= step ? step * view.stride : 0;
                      const Index on = view.position + step < view.length ? step * view.stride : 0;
                      return int2{min(ends[i].x, ends[i - back].x), min(ends[i].y, ends[i + on].y)};
                    });
  }
  tabulate_voxels(
      "starting distances", out, shape,
      [=, bits = background.data(), ends = nearest.data()] __device__(Index, const Voxel& at) {
        const int own = axis_at(shape, at, axis).position;
        const Voxel word = moved_to(at, axis, own / word_pixels);
        const AxisPosition view = axis_at(words, word, axis);
        const Index i = offset_of(words, word);
        const unsigned before = bits[i] << (31 - own % word_pixels);
        const unsigned after = bits[i] >> own % word_pixels;
        const int last = view.position > 0 ? ends[i - view.stride].x : none;
        const int next = view.position + 1 < view.length ? ends[i + view.stride].y : none;
        const int gap = min(before != 0    ? __clz(before)
                            : last == none ? none
                                           : own + last,
                            after != 0     ? __ffs(after) - 1
                            : next == none ? none
                                           : next - own);
        const float way = static_cast<float>(gap) * size;
        return gap == none ? most : fminf(way * way, most);
      });
}

}  // namespace

void measure_distances(RealArray mask, Volumes shape, std::array<double, 3> sizes, float* out,
                       const LaunchProgress& progress) {
  const std::array lengths{shape.width, shape.height, shape.depth};
  double diagonal = 0;
  for (int axis = 0; axis < shape.dimensions; ++axis)
    diagonal += power(static_cast<double>(lengths[axis]) * sizes[axis]);
  const DeviceBuffer<float> spare(mask.count);
  const DeviceBuffer<int> found(mask.count);
  float* from = shape.dimensions == 2 ? spare.data() : out;
  float* to = shape.dimensions == 2 ? out : spare.data();
  const auto longest = static_cast<int>(std::ranges::max_element(lengths) - lengths.begin());
  square_gaps(mask, shape, longest, lengths[longest], static_cast<float>(sizes[longest]),
              static_cast<float>(diagonal), from);
  for (int pass = 1; pass < shape.dimensions; ++pass, std::swap(from, to)) {
    const int axis = (longest + pass) % shape.dimensions;
    for (Index step = std::bit_floor(static_cast<std::uint64_t>(lengths[axis])); step > 0;
         step /= 2) {
      const Volumes chosen = with_length(shape, axis, (lengths[axis] / step + 1) / 2);
      each_voxel(
          "spreading distances", chosen,
          [=, size = static_cast<float>(sizes[axis]), places = found.data()] __device__(Index,
                                                                                        Voxel at) {
            const auto own =
                static_cast<int>(step * (2 * axis_at(chosen, at, axis).position + 1) - 1);
            at = moved_to(at, axis, own);
            const Index i = offset_of(shape, at);
            const AxisPosition view = axis_at(shape, at, axis);
            const int low = own < step ? 0 : places[i - step * view.stride];
            const int high =
                own + step < view.length ? places[i + step * view.stride] : view.length - 1;
            float least = INFINITY;
            int best = low;
            for (const int direction : {-1, 1}) {
              for (int place = direction < 0 ? min(own, high) : max(own + 1, low);
                   place >= low && place <= high; place += direction) {
                const float way = static_cast<float>(place - own) * size;
                if (way * way >= least) break;
                if (const float square = from[i + (place - own) * view.stride] + way * way;
                    square < least)
                  least = square, best = place;
              }
            }
            places[i] = best;
            to[i] = pass + 1 == shape.dimensions ? sqrtf(least) : least;
          },
          progress);
    }
  }
}

}  // namespace lockstep::gpu
