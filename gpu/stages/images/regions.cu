// A region's sums are integers, which any order of atomics adds alike.

#include <array>

#include "gpu/array/real_array.cuh"
#include "gpu/base/each.cuh"
#include "gpu/base/order.cuh"
#include "gpu/stages/images/regions.hpp"

namespace lockstep::gpu {
namespace {

constexpr int limbs = 3;
constexpr int limb_bits = 30;
constexpr int measured_run = 64 * warp_lanes;

/// A region's sums, which start from zero.
struct RegionTotals {
  Tally size;
  Tally moments[6];
  Tally least;  ///< The complement of the least value's key.
  Tally greatest;
  Tally digits[limbs];  ///< The sum, in units of the greatest magnitude's power of two.

  [[nodiscard]] __device__ int exponent() const {
    int found = 0;
    frexp(fmax(fabs(from_key(~least)), fabs(from_key(greatest))), &found);
    return found;
  }
};

/// Three sums and two maxima.
struct RegionPartial {
  Tally at[5] = {};

  __device__ void add(const RegionPartial& other) {
    for (int k = 0; k < 5; ++k) at[k] = k < 3 ? at[k] + other.at[k] : max(at[k], other.at[k]);
  }
};

/// A warp takes a run of a row. A lane gathers `term` while the label stays the same, and then
/// calls `flush`. The background, which would keep every atomic waiting, is flushed once a warp.
template <class Term, class Flush>
__global__ void gather_regions_kernel(RealArray labels, Index width, Index rows, Tally* unlisted,
                                      Term term, Flush flush) {
  const Index runs = divide_up(width, measured_run);
  const Index row = thread_index() / warp_lanes / runs;
  if (row * width >= labels.count) return;
  const Index from = thread_index() / warp_lanes % runs * measured_run;
  RegionPartial background;
  RegionPartial own;
  Index current = 0;
  int beyond = 0;
  for (Index x = from + threadIdx.x % warp_lanes; x < min(width, from + measured_run);
       x += warp_lanes) {
    const double value = value_at(labels, row * width + x);
    if (value < 0 || value >= static_cast<double>(rows)) {
      ++beyond;
      continue;
    }
    const auto label = static_cast<Index>(value);
    if (label > 0 && label != current) {
      if (current > 0) flush(current, row, own);
      current = label;
      own = {};
    }
    const RegionPartial one = term(label, row * width + x, x);
    label > 0 ? own.add(one) : background.add(one);
  }
  if (current > 0) flush(current, row, own);
  if (unlisted) add_to(unlisted, beyond);
  for (int step = warp_lanes / 2; step > 0; step /= 2) {
    for (int k = 0; k < 5; ++k) own.at[k] = __shfl_xor_sync(~0U, background.at[k], step);
    background.add(own);
  }
  if (threadIdx.x % warp_lanes == 0) flush(0, row, background);
}

template <class Term, class Flush>
void gather_regions(RealArray labels, Index width, Index rows, Tally* unlisted, Term term,
                    Flush flush) {
  launch(for_each("measuring regions",
                  labels.count / width * divide_up(width, measured_run) * warp_lanes),
         gather_regions_kernel<Term, Flush>, labels, width, rows, unlisted, term, flush);
}

}  // namespace

void measure_regions(RealArray values, RealArray labels, std::array<Index, 6> lengths, int rank,
                     double* table, Index rows, Tally* unlisted) {
  const DeviceBuffer<RegionTotals> buffer(rows);
  RegionTotals* regions = buffer.data();
  clear(regions, rows * Index{sizeof(RegionTotals)});
  gather_regions(
      labels, lengths[5], rows, unlisted,
      [=] __device__(Index, Index i, Index x) {
        const Tally key = to_key(value_at(values, i));
        return RegionPartial{{1, static_cast<Tally>(x), 0, ~key, key}};
      },
      [=] __device__(Index label, Index row, const RegionPartial& found) {
        RegionTotals& region = regions[label];
        atomicAdd(&region.size, found.at[0]);
        atomicAdd(&region.moments[5], found.at[1]);
        auto rest = static_cast<unsigned>(row);
        for (int axis = 4; axis >= 6 - rank; rest /= static_cast<unsigned>(lengths[axis--]))
          atomicAdd(&region.moments[axis],
                    rest % static_cast<unsigned>(lengths[axis]) * found.at[0]);
        atomicMax(&region.least, found.at[3]);
        atomicMax(&region.greatest, found.at[4]);
      });
  gather_regions(
      labels, lengths[5], rows, nullptr,
      [=] __device__(Index label, Index i, Index) {
        RegionPartial digits;
        double rest = ldexp(value_at(values, i), -regions[label].exponent());
        for (int limb = 0; limb < limbs; ++limb) {
          rest *= 1 << limb_bits;
          digits.at[limb] = static_cast<Tally>(static_cast<int>(rest));
          rest -= trunc(rest);
        }
        return digits;
      },
      [=] __device__(Index label, Index, const RegionPartial& digits) {
        for (int limb = 0; limb < limbs; ++limb) {
          if (digits.at[limb] != 0) atomicAdd(&regions[label].digits[limb], digits.at[limb]);
        }
      });
  each("tabulating regions", rows, [=] __device__(Index label) {
    const RegionTotals& region = regions[label];
    double* row = table + label * (rank + 5);
    *row++ = static_cast<double>(label);
    const double size = *row++ = static_cast<double>(region.size);
    for (int axis = 6 - rank; axis < 6; ++axis)
      *row++ = static_cast<double>(region.moments[axis]) / size;
    const double least = from_key(~region.least);
    const double greatest = from_key(region.greatest);
    double sum = 0;
    for (int limb = limbs - 1; limb >= 0; --limb)
      sum = ldexp(sum + static_cast<double>(static_cast<Index>(region.digits[limb])), -limb_bits);
    const bool undefined = isnan(least) || isnan(greatest);
    row[0] = isfinite(least) && isfinite(greatest) ? ldexp(sum / size, region.exponent())
                                                   : least + greatest;
    row[1] = undefined ? NAN : least;
    row[2] = undefined ? NAN : greatest;
  });
}

void take_channel(RealArray values, LineSet lines, Index channel, Index copies, double* out) {
  tabulate("taking a channel", out, lines.outer * copies * lines.inner, [=] __device__(Index i) {
    return value_at(values, (i / (copies * lines.inner) * lines.length + channel) * lines.inner +
                                i % lines.inner);
  });
}

/// The thread at the start of each run of a label sums that run.
void sum_shapes(RealArray labels, Volumes shape, Index rows, Tally* sums) {
  each_voxel("summing shapes", shape, [=] __device__(Index i, const Voxel& at) {
    const double label = value_at(labels, i);
    const auto is_other = [&](Index y, Index x) {
      return y < 0 || y >= shape.height || x < 0 || x >= shape.width ||
             value_at(labels, i + (y - at.y) * shape.width + x - at.x) != label;
    };
    if (label < 1 || label >= static_cast<double>(rows) || !is_other(at.y, at.x - 1)) return;
    const Index z = at.z, y = at.y;
    Index count = 0, first = 0, second = 0, down = 0, falling = 0, rising = 0;
    for (Index x = at.x; !is_other(y, x); ++x, ++count) {
      first += x;
      second += x * x;
      if (shape.dimensions == 3) continue;
      // Every line leaves a region as often as it enters.
      down += is_other(y + 1, x) ? 2 : 0;
      falling += is_other(y + 1, x + 1) ? 2 : 0;
      rising += is_other(y + 1, x - 1) ? 2 : 0;
    }
    Tally* own = sums + static_cast<Index>(label) * images::shape_sums;
    const Index terms[] = {
        count * z, count * y,     first,     count * z * z, count * y * y,
        second,    count * z * y, z * first, y * first,     shape.dimensions == 2 ? 2 : 0,
        down,      falling,       rising};
    for (const Index term : terms) atomicAdd(own++, static_cast<Tally>(term));
  });
}

void FullTable::take_intensities(const double* plain, Index lead, Index column) const {
  if (rows == 0) return;
  each("tabulating intensities", rows * (lead + 4), [=, table = *this] __device__(Index i) {
    const Index k = i % (lead + 4);
    const double* own = plain + (i / (lead + 4) + 1) * (lead + 3);
    table.cells[i / (lead + 4) * table.width + (k < lead ? k : column + k - lead)] =
        k < lead + 3 ? own[k] : images::sum_from_mean(own[lead], own[1]);
  });
}

void FullTable::take_shapes(images::ShapeUnits units, const Tally* sums) const {
  if (rows == 0) return;
  each("tabulating shapes", rows, [=, table = *this] __device__(Index row) {
    double* own = table.cells + row * table.width;
    images::describe_shape(units, own[1], sums + (row + 1) * images::shape_sums,
                           own + table.width - units.columns());
  });
}

}  // namespace lockstep::gpu
