// Labels come from a forest in which each element points to an earlier one of its part, so every
// root is its part's first element, whatever the order of the unions. A region's sums are integers,
// which any order of atomics adds alike.

#include "gpu/each.cuh"
#include "gpu/order.cuh"
#include "gpu/stages/images/elements.cuh"

namespace lockstep::gpu {
namespace {

__device__ int root_of(const volatile int* parents, int i) {
  for (int up = parents[i]; up != i; up = parents[i]) i = up;
  return i;
}

__device__ void unite(int* parents, int a, int b) {
  while (true) {
    a = root_of(parents, a);
    b = root_of(parents, b);
    if (a == b) return;
    const int later = max(a, b);
    b = min(a, b);
    a = atomicMin(&parents[later], b);
    if (a == later) return;
  }
}

/// Each element points to the start of its run within the warp; the background holds -1.
__global__ void plant_kernel(Elements mask, unsigned width, int* parents) {
  const Index i = thread_index();
  const bool object = i < mask.count && value_at(mask, i) != 0;
  const unsigned objects = __ballot_sync(~0U, object);
  const unsigned starts =
      __ballot_sync(~0U, static_cast<unsigned>(i) % width == 0) | ~(objects << 1);
  const int back = __clz(static_cast<int>(starts << (warp_lanes - 1 - threadIdx.x % warp_lanes)));
  if (i < mask.count) parents[i] = object ? static_cast<int>(i) - back : -1;
}

/// Joins an element to an earlier row, unless its left neighbour's union does that already.
__device__ void join_row(int* parents, int i, int other, int x, int width, bool full) {
  const bool left = x > 0 && parents[other - 1] >= 0;
  if (parents[other] >= 0) {
    if (!left || parents[i - 1] < 0) unite(parents, i, other);
  } else if (full) {
    if (left) unite(parents, i, other - 1);
    if (x + 1 < width && parents[other + 1] >= 0) unite(parents, i, other + 1);
  }
}

/// Returns how many of the block's earlier threads have a flag, and gives all that do.
__device__ int flags_before(bool flag, int& total) {
  __shared__ int warps[block_threads / warp_lanes];
  const unsigned flags = __ballot_sync(~0U, flag);
  if (threadIdx.x % warp_lanes == 0) warps[threadIdx.x / warp_lanes] = __popc(flags);
  total = __syncthreads_count(flag);
  int before = __popc(flags & ((1U << threadIdx.x % warp_lanes) - 1));
  for (unsigned warp = 0; warp < threadIdx.x / warp_lanes; ++warp) before += warps[warp];
  return before;
}

/// Points each element at its root, and numbers the roots within each block.
__global__ void rank_roots_kernel(int* parents, Index count, int* ranks, int* totals) {
  const Index i = thread_index();
  const int root =
      i < count && parents[i] >= 0 ? parents[i] = root_of(parents, static_cast<int>(i)) : -1;
  int total = 0;
  const int before = flags_before(root == i, total);
  if (root == i) ranks[i] = before;
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

constexpr int summed_run = 256;

/// Replaces each count by the sum of those before it, and gives the sum of all.
void sum_before(int* counts, Index size, std::int64_t* total) {
  const Index runs = divide_up(size, summed_run);
  const DeviceBuffer<int> sums(runs);
  each("summing counts", runs, [=, run_sums = sums.data()] __device__(Index run) {
    int sum = 0;
    for (Index i = run * summed_run; i < min(size, (run + 1) * summed_run); ++i) {
      const int own = counts[i];
      counts[i] = sum;
      sum += own;
    }
    run_sums[run] = sum;
    if (runs == 1) *total = sum;
  });
  if (runs == 1) return;
  sum_before(sums.data(), runs, total);
  each("summing counts", size,
       [=, run_sums = sums.data()] __device__(Index i) { counts[i] += run_sums[i / summed_run]; });
}

constexpr int limbs = 3;
constexpr int limb_bits = 30;
constexpr int measured_run = 64 * warp_lanes;

/// All zero at first.
struct RegionSums {
  Tally size;
  Tally moments[6];
  Tally least;  ///< The complement of its key.
  Tally greatest;
  Tally digits[limbs];  ///< Of the sum, in units of the greatest magnitude's power of two.

  [[nodiscard]] __device__ int exponent() const {
    int found = 0;
    frexp(fmax(fabs(from_key(~least)), fabs(from_key(greatest))), &found);
    return found;
  }
};

/// Three sums and two maxima.
struct Gathered {
  Tally at[5] = {};

  __device__ void add(const Gathered& other) {
    for (int k = 0; k < 5; ++k) at[k] = k < 3 ? at[k] + other.at[k] : max(at[k], other.at[k]);
  }
};

/// A warp takes a run of a row. A lane gathers `term` while the label stays the same, and then
/// calls `flush`. The background, which would keep every atomic waiting, is flushed once a warp.
template <class Term, class Flush>
__global__ void gather_regions_kernel(Elements labels, Index width, Index rows, Tally* unlisted,
                                      Term term, Flush flush) {
  const Index runs = divide_up(width, measured_run);
  const Index row = thread_index() / warp_lanes / runs;
  if (row * width >= labels.count) return;
  const Index from = thread_index() / warp_lanes % runs * measured_run;
  Gathered background;
  Gathered own;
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
    const Gathered one = term(label, row * width + x, x);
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
void gather_regions(Elements labels, Index width, Index rows, Tally* unlisted, Term term,
                    Flush flush) {
  launch(for_each("measuring regions",
                  labels.count / width * divide_up(width, measured_run) * warp_lanes),
         gather_regions_kernel<Term, Flush>, labels, width, rows, unlisted, term, flush);
}

}  // namespace

void label_parts(Elements mask, Volumes shape, bool full, std::int32_t* labels,
                 std::int64_t* count) {
  const DeviceBuffer<int> forest(mask.count);
  int* parents = forest.data();
  const Launch all = for_each("labelling", mask.count);
  const auto width = static_cast<int>(shape.width);
  launch(all, plant_kernel, mask, width, parents);
  each_place("joining parts", shape, [=] __device__(Index offset, const Place& at) {
    const auto i = static_cast<int>(offset);
    if (parents[i] < 0) return;
    if (at.x > 0 && i % warp_lanes == 0 && parents[i - 1] >= 0) unite(parents, i, i - 1);
    if (at.y > 0) join_row(parents, i, i - width, at.x, width, full);
    for (int dy = full ? -1 : 0; at.z > 0 && dy <= (full ? 1 : 0); ++dy) {
      if (at.y + dy >= 0 && at.y + dy < shape.height)
        join_row(parents, i, i + (dy - static_cast<int>(shape.height)) * width, at.x, width, full);
    }
  });
  number_forest(parents, mask.count, labels, count);
}

void number_forest(int* parents, Index size, std::int32_t* labels, std::int64_t* count) {
  const Launch all = for_each("labelling", size);
  const DeviceBuffer<int> ranks(size);
  const DeviceBuffer<int> totals(all.blocks);
  launch(all, rank_roots_kernel, parents, size, ranks.data(), totals.data());
  sum_before(totals.data(), all.blocks, count);
  tabulate("numbering parts", labels, size,
           [=, rank = ranks.data(), before = totals.data()] __device__(Index i) {
             const int root = parents[i];
             return root < 0 ? 0 : before[root / block_threads] + rank[root] + 1;
           });
}

void measure_regions(Elements values, Elements labels, std::array<Index, 6> lengths, int rank,
                     double* table, Index rows, Tally* unlisted) {
  const DeviceBuffer<RegionSums> buffer(rows);
  RegionSums* regions = buffer.data();
  clear(regions, rows * Index{sizeof(RegionSums)});
  gather_regions(
      labels, lengths[5], rows, unlisted,
      [=] __device__(Index, Index i, Index x) {
        const Tally key = to_key(value_at(values, i));
        return Gathered{{1, static_cast<Tally>(x), 0, ~key, key}};
      },
      [=] __device__(Index label, Index row, const Gathered& found) {
        RegionSums& region = regions[label];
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
        Gathered digits;
        double rest = ldexp(value_at(values, i), -regions[label].exponent());
        for (int limb = 0; limb < limbs; ++limb) {
          rest *= 1 << limb_bits;
          digits.at[limb] = static_cast<Tally>(static_cast<int>(rest));
          rest -= trunc(rest);
        }
        return digits;
      },
      [=] __device__(Index label, Index, const Gathered& digits) {
        for (int limb = 0; limb < limbs; ++limb) {
          if (digits.at[limb] != 0) atomicAdd(&regions[label].digits[limb], digits.at[limb]);
        }
      });
  each("tabulating regions", rows, [=] __device__(Index label) {
    const RegionSums& region = regions[label];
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

}  // namespace lockstep::gpu
