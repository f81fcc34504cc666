// A block holds a bin's tile in shared memory, whose bandwidth bounds both directions.
//
// In interpolating, a thread has one sample. Lane n takes those whose first cell is in bank n, so
// that no tap has a conflict.
//
// In spreading, a warp has every fourth plane of the tile, and its lanes have a sample's taps in
// one plane. So a cell's sum is in the samples' order. Tiles overlap their neighbours, and are
// added to the grid in eight launches, one for each colour of a chessboard. A crowded bin, as at k
// = 0, is first spread in parts to scratch tiles, which are summed in their order.

#include <algorithm>

#include "gpu/base/each.cuh"
#include "gpu/operators/spreading_bins.cuh"

// Before Volta, each thread copies a parameter whose address it takes.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define LOCKSTEP_GRID_CONSTANT
#else
#define LOCKSTEP_GRID_CONSTANT __grid_constant__
#endif

namespace lockstep::gpu {
namespace spreading {
namespace {

using Value = Complex<float>;
using Job = Spreading::Job;
using Tables = Spreading::Tables;

constexpr int threads = 128;
constexpr int warps = threads / warp_lanes;

/// The most planes of a tile.
constexpr int planes_in(int dimensions) { return dimensions == 3 ? tile_side : 16; }

/// A block's job, and where its tile lies. Blocks go through the jobs for each group of images.
template <int Dimensions>
struct Tile {
  __device__ Tile(const Tables& tables, const Job* jobs, unsigned count, int images)
      : job(jobs[blockIdx.x % count]),
        group(static_cast<int>(blockIdx.x / count)),
        planes(Dimensions == 3 ? tile_side : min(planes_in(2), images - group * planes_in(2))),
        grid(tables.grid) {
    const Bins bins(grid);
    frame = job.bin / bins.in_frame();
    left = job.bin % bins.across * bin_width;
    top = job.bin / bins.across % bins.down * bin_side;
    front = job.bin / (bins.across * bins.down) % bins.deep * bin_side;
    image = Index{frame} * images + group * (Dimensions == 3 ? 1 : planes_in(2));
  }

  /// Calls `visit` with each cell's place in the tile, its offset in the grids and its value there.
  /// A thread loads a whole column before it visits any of it, so that the loads overlap.
  template <class Visit>
  __device__ void each_cell(const Value* grids, Visit visit) const {
    const auto wrapped = [](int i, Index length) {
      return i < length ? i : i - static_cast<int>(length);
    };
    const Index area = grid.height * grid.width;
#pragma unroll 1
    for (int at = threadIdx.x; at < plane_cells; at += threads) {
      const Index first = image * grid.voxels() +
                          wrapped(top + at / tile_width, grid.height) * grid.width +
                          wrapped(left + at % tile_width, grid.width);
      const auto offset_in = [&](int plane) {
        return first + (Dimensions == 3 ? wrapped(front + plane, grid.depth) : plane) * area;
      };
      Value column[planes_in(Dimensions)];
#pragma unroll
      for (int plane = 0; plane < planes_in(Dimensions); ++plane)
        column[plane] = grids[offset_in(min(plane, planes - 1))];
#pragma unroll
      for (int plane = 0; plane < planes_in(Dimensions); ++plane) {
        if (plane < planes) visit(plane * plane_cells + at, offset_in(plane), column[plane]);
      }
    }
  }

  /// The job's share of the sorted samples between two entries of the table of starts.
  __device__ int2 share(const int* from, const int* to) const {
    const Index count = *to - *from;
    return {*from + static_cast<int>(count * job.part / job.parts),
            *from + static_cast<int>(count * (job.part + 1) / job.parts)};
  }

  Job job;
  int group;
  int planes;
  const Volumes& grid;
  int frame;
  int left;
  int top;
  int front;
  Index image;  ///< The first that the tile holds.
};

__device__ Value* shared_tile() {
  extern __shared__ float2 tile_in_shared_memory[];
  return reinterpret_cast<Value*>(tile_in_shared_memory);
}

__device__ Value plus_product(Value sum, float weight, Value value) {
  return {fmaf(weight, value.re, sum.re), fmaf(weight, value.im, sum.im)};
}

template <int Dimensions>
__global__ void __launch_bounds__(threads)
    interpolate_kernel(const LOCKSTEP_GRID_CONSTANT Tables tables, const Job* jobs, unsigned count,
                       int images, const Value* __restrict__ grids, Value* __restrict__ values) {
  const Tile<Dimensions> tile(tables, jobs, count, images);
  Value* cells = shared_tile();
  tile.each_cell(grids, [&](int at, Index, Value value) { cells[at] = value; });
  const int* starts = tables.starts + Index{tile.job.bin} * banks + threadIdx.x % banks;
  const int2 own = tile.share(starts, starts + 1);
  Value* out = values + (tile.image - tile.frame) * tables.samples;
  __syncthreads();

#pragma unroll 1
  for (int i = own.x + threadIdx.x / banks; i < own.y; i += threads / banks) {
    const Sample sample = tables.sorted[i];
    const int index = tables.order[i];
    float across[taps];
    float down[taps];
#pragma unroll
    for (int n = 0; n < taps; ++n) {
      across[n] = gridding_kernel(sample.x + static_cast<float>(n));
      down[n] = gridding_kernel(sample.y + static_cast<float>(n));
    }
    Value total;
#pragma unroll 1
    for (int plane = 0; plane < (Dimensions == 3 ? taps : tile.planes); ++plane) {
      const Value* first = cells + plane * plane_cells + sample.cell;
      Value sum;
#pragma unroll
      for (int y = 0; y < taps; ++y) {
        Value line = first[y * tile_width] * across[0];
#pragma unroll
        for (int x = 1; x < taps; ++x)
          line = plus_product(line, across[x], first[y * tile_width + x]);
        sum = plus_product(sum, down[y], line);
      }
      if constexpr (Dimensions == 3) {
        total = plus_product(total, gridding_kernel(sample.z + static_cast<float>(plane)), sum);
      } else {
        out[Index{plane} * tables.samples + index] = sum;
      }
    }
    if (Dimensions == 3) out[index] = total;
  }
}

/// The samples that a block is spreading. A term is a sample's value in one plane.
template <int Dimensions>
struct Batch {
  static constexpr int size = 32;
  static constexpr int terms = Dimensions == 3 ? 8 : planes_in(2);

  float across[size][8];
  float2 down[size][4];  ///< The rows 0 and 2, 4 and 6, 1 and 3, and 5 and 7.
  float2 values[size][terms];
  int cells[size];  ///< The first cell, and from bit 16 on its plane.
};

template <int Dimensions>
__device__ void fill_batch(Batch<Dimensions>& batch, const Tables& tables, int first, int count,
                           const Value* values, const float* weights, int planes) {
  const int tap = threadIdx.x % 8;
#pragma unroll
  for (int n = threadIdx.x / 8; n < Batch<Dimensions>::size; n += threads / 8) {
    if (n >= count) break;
    const Sample sample = tables.sorted[first + n];
    const int index = tables.order[first + n];
    const float weight = weights ? weights[index] : 1;
    const auto put = [&](int term, Value value) { batch.values[n][term] = {value.re, value.im}; };
    if constexpr (Dimensions == 3) {
      put(tap, values[index] * (weight * gridding_kernel(sample.z + static_cast<float>(tap))));
    } else {
#pragma unroll
      for (int plane = tap; plane < planes_in(2); plane += 8) {
        if (plane < planes) put(plane, values[Index{plane} * tables.samples + index] * weight);
      }
    }
    batch.across[n][tap] = gridding_kernel(sample.x + static_cast<float>(tap));
    reinterpret_cast<float*>(&batch.down[n][tap / 4 + tap % 2 * 2])[tap / 2 % 2] =
        gridding_kernel(sample.y + static_cast<float>(tap));
    if (tap == 0) batch.cells[n] = sample.cell | sample.cell / plane_cells << 16;
  }
}

/// The two rows of half a warp are four apart, which puts them in different banks.
template <int Dimensions>
__device__ void spread_batch(const Batch<Dimensions>& batch, int count, int planes, Value* cells) {
  constexpr int rounds = Batch<Dimensions>::terms / warps;
  const int warp = threadIdx.x / warp_lanes;
  const int x = threadIdx.x % 8;
  const int pair = threadIdx.x / 8 % 4;
  const int row = pair % 2 * 4 + pair / 2;
  const bool has_upper = x < taps;
  const bool has_lower = has_upper && row + 2 < taps;
  const int terms = Dimensions == 3 ? taps : planes;
  if (warp >= terms) return;
#pragma unroll 2
  for (int n = 0; n < count; ++n) {
    const int packed = batch.cells[n];
    const int first_term = (warp - (packed >> 16)) & (warps - 1);
    const float across = batch.across[n][x];
    const float2 down = batch.down[n][pair];
    Value* own = cells + (packed & 0xffff) + first_term * plane_cells + row * tile_width + x;
    Value values[rounds];
    Value upper[rounds];
    Value lower[rounds];
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
      if (first_term + r * warps >= terms) break;
      const float2 term = batch.values[n][first_term + r * warps];
      values[r] = {term.x, term.y};
      if (has_upper) upper[r] = own[r * warps * plane_cells];
      if (has_lower) lower[r] = own[r * warps * plane_cells + 2 * tile_width];
    }
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
      if (first_term + r * warps >= terms) break;
      if (has_upper)
        own[r * warps * plane_cells] = plus_product(upper[r], across * down.x, values[r]);
      if (has_lower)
        own[r * warps * plane_cells + 2 * tile_width] =
            plus_product(lower[r], across * down.y, values[r]);
    }
    __syncwarp();
  }
}

/// Scratch tiles are [group of images][slot].
struct ScratchTiles {
  Value* first;
  int slots;
  int cells;

  [[nodiscard]] __device__ Value* at(Index group, int slot) const {
    return first + (group * slots + slot) * cells;
  }
};

/// With no grids, it spreads to the scratch. With them, it takes a crowded bin's sum from there.
template <int Dimensions>
__global__ void __launch_bounds__(threads)
    spread_kernel(const LOCKSTEP_GRID_CONSTANT Tables tables, const Job* jobs, unsigned count,
                  int images, const Value* __restrict__ values, const float* __restrict__ weights,
                  ScratchTiles scratch, Value* __restrict__ grids) {
  __shared__ Batch<Dimensions> batch;
  const Tile<Dimensions> tile(tables, jobs, count, images);
  Value* cells = shared_tile();
  Value* kept = scratch.at(tile.group, tile.job.slot + tile.job.part);
  const bool summed = grids && tile.job.parts > 1;
  for (int i = threadIdx.x; i < scratch.cells; i += threads) cells[i] = summed ? kept[i] : Value{};

  const int* starts = tables.starts + Index{tile.job.bin} * banks;
  const int2 own = summed ? int2{} : tile.share(starts, starts + banks);
  for (int first = own.x; first < own.y; first += batch.size) {
    const int some = min(batch.size, own.y - first);
    __syncthreads();
    fill_batch(batch, tables, first, some, values + (tile.image - tile.frame) * tables.samples,
               weights, tile.planes);
    __syncthreads();
    spread_batch(batch, some, tile.planes, cells);
  }
  __syncthreads();

  if (!grids) {
    for (int i = threadIdx.x; i < scratch.cells; i += threads) kept[i] = cells[i];
    return;
  }
  tile.each_cell(grids,
                 [&](int at, Index offset, Value value) { grids[offset] = value + cells[at]; });
}

/// Leaves the sum of a crowded bin's parts in the first of them.
void sum_parts(const Job* parts, Index groups, ScratchTiles scratch) {
  each("summing tiles", groups * scratch.slots * scratch.cells, [=] __device__(Index i) {
    const Job job = parts[i / scratch.cells % scratch.slots];
    if (job.part > 0) return;
    Value sum;
#pragma unroll 8
    for (Index part = 0; part < job.parts; ++part) sum += scratch.first[i + part * scratch.cells];
    scratch.first[i] = sum;
  });
}

/// How the images of a call go into tiles.
struct Groups {
  Groups(const Volumes& grid, Index images)
      : count(grid.dimensions == 3 ? images : divide_up(images, planes_in(2))),
        cells(plane_cells * static_cast<int>(grid.dimensions == 3
                                                 ? tile_side
                                                 : std::min<Index>(images, planes_in(2)))) {}

  [[nodiscard]] Launch launch_of(const char* label, Index jobs) const {
    return {label, jobs * count, threads, cells * sizeof(Value)};
  }

  Index count;
  int cells;
};

}  // namespace
}  // namespace spreading

void Spreading::interpolate(const Complex<float>* grids, Index images,
                            Complex<float>* values) const {
  const Index jobs = count_in(every_part);
  launch(spreading::Groups(tables_.grid, images).launch_of("interpolating samples", jobs),
         tables_.grid.dimensions == 3 ? spreading::interpolate_kernel<3>
                                      : spreading::interpolate_kernel<2>,
         tables_, jobs_.data(), static_cast<unsigned>(jobs), static_cast<int>(images), grids,
         values);
}

void Spreading::spread(const Complex<float>* values, const float* weights, Index images,
                       Complex<float>* grids) const {
  const spreading::Groups groups(tables_.grid, images);
  const Index slots = count_in(crowded_parts);
  const DeviceBuffer<Complex<float>> tiles(std::max<Index>(1, groups.count * slots * groups.cells));
  const spreading::ScratchTiles scratch{tiles.data(), static_cast<int>(slots), groups.cells};
  clear(grids, frames_ * images * tables_.grid.voxels() * Index{sizeof(Complex<float>)});
  for (int list = crowded_parts; list < lists; ++list) {
    if (count_in(list) == 0) continue;
    const Job* jobs = jobs_.data() + lists_[list];
    launch(groups.launch_of("spreading samples", count_in(list)),
           tables_.grid.dimensions == 3 ? spreading::spread_kernel<3> : spreading::spread_kernel<2>,
           tables_, jobs, static_cast<unsigned>(count_in(list)), static_cast<int>(images), values,
           weights, scratch, list == crowded_parts ? nullptr : grids);
    if (list == crowded_parts) spreading::sum_parts(jobs, groups.count, scratch);
  }
}

}  // namespace lockstep::gpu
