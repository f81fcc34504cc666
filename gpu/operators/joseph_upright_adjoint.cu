// The transpose of Joseph's projector where the detector's columns are upright, in one pass for the
// rays that step along x and one for those that step along y.
//
// A column's rays cross a plane of voxels on one vertical line. Half a warp has a sheet of one
// plane, with its lanes along z. It resamples each column from rows to slices once, and shares that
// between the two stacks of voxels that the line lies between. The other half has the next plane,
// and reads nearly the same rows. The part of the next view that the block falls on is copied to
// shared memory while this one is summed. The issue rate bounds it.

#include <cuda_pipeline.h>

#include "gpu/base/each.cuh"
#include "gpu/operators/joseph_upright_adjoint.hpp"
#include "gpu/operators/rays.cuh"

namespace lockstep::gpu {
namespace {

constexpr int sheet_lanes = block_threads / sheet_planes;
constexpr int sheet_stack = sheet_depth / sheet_lanes;

/// A scan as [view][column][row], with its rows padded by zeros to a multiple of four.
struct TurnedScan {
  const float* values;
  const unsigned char* axes;  ///< The axis that each view's columns step along.
  int pitch;
};

/// A linear form within a block: its slopes across the sheets and from plane to plane.
__device__ float2 in_sheets(float3 v, int axis) {
  return axis == 0 ? float2{v.y, v.x} : float2{v.x, v.y};
}

/// What a block needs of a view. Columns and rows are counted from the start of its window.
struct alignas(16) SheetView {
  SheetView() = default;

  /// `half` reaches from the block's middle to a voxel beyond its sheets, and to its last plane and
  /// slice.
  __device__ SheetView(const TileProjection& map, float3 half, int axis, const unsigned char* axes,
                       int all_columns)
      : columns(in_sheets(map.columns, axis)),
        rows(in_sheets(map.rows, axis)),
        depths(in_sheets(map.depths, axis)),
        rise(map.rows.z) {
    float2 low{INFINITY, INFINITY};
    float2 high{-INFINITY, -INFINITY};
    float tallest = 0;
    for (int corner = 0; corner < 4; ++corner) {
      const auto at = [&](float2 form) {
        return (corner % 2 == 0 ? form.x : -form.x) * half.x +
               (corner < 2 ? form.y : -form.y) * half.y;
      };
      const float scale = 1 / (1 + at(depths));
      low = {fminf(low.x, at(columns) * scale),
             fminf(low.y, (at(rows) - fabsf(rise) * half.z) * scale)};
      high = {fmaxf(high.x, at(columns) * scale),
              fmaxf(high.y, (at(rows) + fabsf(rise) * half.z) * scale)};
      tallest = fmaxf(tallest, fabsf(rise) * scale);
    }
    left = max(map.column + __float2int_ru(fmaxf(map.column_part + low.x, -1e7F)), 0);
    int right =
        min(map.column + __float2int_rd(fminf(map.column_part + high.x, 1e7F)), all_columns - 1);
    while (left <= right && axes[left] != axis) ++left;
    while (left <= right && axes[right] != axis) --right;
    count = right + 1 - left;
    pairs = max(2, __float2int_ru(tallest));
    top = (map.row + __float2int_rd(map.row_part + low.y) - pairs) & ~3;
    quads = (map.row + __float2int_rd(map.row_part + high.y) + pairs + 1 - top) / 4 + 1;
    first_shift = static_cast<float>(left - map.column) - map.column_part;
    row_part = map.row_part;
    middle_row = map.row - top;
  }

  int left;
  int count;  ///< The columns that step along the axis.
  int top;
  int quads;  ///< The window's rows, in fours.
  float2 columns;
  float2 rows;
  float2 depths;
  float rise;
  float first_shift;  ///< The first column's distance from where the block's middle falls.
  float row_part;
  int middle_row;
  int pairs;  ///< A voxel meets so many rows on either side.
};

__device__ void prefetch_columns(const TurnedScan& scan, Index first_column, const SheetView& view,
                                 int window_rows, float* into) {
  constexpr int warps = block_threads / warp_lanes;
  const int warp = threadIdx.x / warp_lanes;
  const int count = view.count;
#pragma unroll 1
  for (int quad = threadIdx.x % warp_lanes; quad < view.quads && count > 0; quad += warp_lanes) {
    const int row = view.top + 4 * quad;
    const float* from = scan.values + (first_column + view.left + warp) * scan.pitch + row;
    float* to = into + warp * window_rows + 4 * quad;
#pragma unroll 1
    for (int column = warp; column < count;
         column += warps, from += warps * scan.pitch, to += warps * window_rows) {
      if (row >= 0 && row < scan.pitch) {
        __pipeline_memcpy_async(to, from, sizeof(float4));
      } else {
        *reinterpret_cast<float4*>(to) = {};
      }
    }
  }
  __pipeline_commit();
}

/// A column where it crosses a sheet.
struct alignas(16) CrossingColumn {
  float row;   ///< At the block's middle slice, counted from the row that its middle falls on.
  float step;  ///< The rows to a slice.
  float inverse_step;
  float place;  ///< Across the sheet, whose first voxel is at 1.
};

/// Adds a column's values to the stacks on both sides of it. Registers cannot be indexed, so this
/// branches to the code for that pair, of which the second is known to be from `Low` to `High`.
template <int Low = 0, int High = sheet_width>
__device__ __forceinline__ void share(float place, const float (&values)[sheet_stack],
                                      float (&sums)[sheet_width][sheet_stack]) {
  if constexpr (Low < High) {
    constexpr int middle = (Low + High) / 2;
    place < middle + 1 ? share<Low, middle>(place, values, sums)
                       : share<middle + 1, High>(place, values, sums);
  } else {
#pragma unroll
    for (int k = 0; k < sheet_stack; ++k) {
      if constexpr (Low > 0) sums[Low - 1][k] = fmaf(Low + 1 - place, values[k], sums[Low - 1][k]);
      if constexpr (Low < sheet_width) sums[Low][k] = fmaf(place - Low, values[k], sums[Low][k]);
    }
  }
}

__global__ void __launch_bounds__(block_threads, 2)
    sheet_kernel(DeviceGeometry geometry, TurnedScan scan, int axis, float* __restrict__ volume,
                 Index first_block) {
  constexpr int views_together = 64;
  extern __shared__ float4 sheet_windows[];
  __shared__ SheetView views[views_together];
  __shared__ CrossingColumn crossings[sheet_planes][sheet_lanes + 1];
  const Index block = first_block + blockIdx.x;
  const int breadth = axis == 0 ? geometry.height : geometry.width;
  const int length = axis == 0 ? geometry.width : geometry.height;
  const Index sheets = divide_up(breadth, sheet_width);
  const Index bundles = divide_up(length, sheet_planes);
  const TileSpan across(static_cast<int>(block % sheets), sheet_width, breadth);
  const TileSpan planes(static_cast<int>(block / sheets % bundles), sheet_planes, length);
  const TileSpan slices(static_cast<int>(block / sheets / bundles), sheet_depth, geometry.depth);
  const int lane = threadIdx.x % sheet_lanes;
  const int sheet = threadIdx.x / sheet_lanes;
  const float plane = planes.offset(sheet);
  const float edge = 1 - across.offset(0);
  const int window_rows = geometry.sheet_window.rows;
  const int window_size = window_rows * geometry.sheet_window.columns;
  float heights[sheet_stack];
#pragma unroll
  for (int k = 0; k < sheet_stack; ++k) heights[k] = slices.offset(lane + k * sheet_lanes);

  float sums[sheet_width][sheet_stack] = {};
  const auto add_view = [&](const SheetView& view, int window) {
    constexpr int bytes = sizeof(float);
    const float2 columns{view.columns.x, view.columns.y * plane};
    const float2 depths{view.depths.x, fmaf(view.depths.y, plane, 1)};
    // The warp takes the columns that pass through either of its sheets.
    const float one = __fdividef(fmaf(columns.x, edge, columns.y), fmaf(depths.x, edge, depths.y));
    const float other =
        __fdividef(fmaf(-columns.x, edge, columns.y), fmaf(-depths.x, edge, depths.y));
    int low = max(__float2int_ru(fminf(one, other) - view.first_shift), 0);
    int high = min(__float2int_rd(fmaxf(one, other) - view.first_shift), view.count - 1);
    low = min(low, __shfl_xor_sync(~0U, low, sheet_lanes));
    high = max(high, __shfl_xor_sync(~0U, high, sheet_lanes));
    const int pairs = view.pairs;
    for (int first = low; first <= high; first += sheet_lanes) {
      const float shift = view.first_shift + static_cast<float>(first + lane);
      const float x =
          fminf(fmaxf(fmaf(shift, depths.y, -columns.y) / fmaf(-shift, depths.x, columns.x), -edge),
                edge);
      const float depth = fmaf(depths.x, x, depths.y);
      const float scale = 1 / depth;
      __syncwarp();
      crossings[sheet][lane] = {
          fmaf(fmaf(view.rows.x, x, view.rows.y * plane), scale, view.row_part), view.rise * scale,
          depth / fabsf(view.rise), x + edge};
      __syncwarp();
      int origin = bytes * (window + first * window_rows + view.middle_row);
      const int count = min(high + 1 - first, sheet_lanes);
      CrossingColumn coming = crossings[sheet][0];
#pragma unroll 1
      for (int next = 1; next <= count; ++next, origin += bytes * window_rows) {
        const CrossingColumn column = coming;
        coming = crossings[sheet][next];
        const float* rays[sheet_stack];
        float before[sheet_stack];
        float after[sheet_stack];
        float values[sheet_stack];
#pragma unroll
        for (int k = 0; k < sheet_stack; ++k) {
          const SplitPosition row(fmaf(heights[k], column.step, column.row));
          rays[k] = reinterpret_cast<const float*>(reinterpret_cast<const char*>(sheet_windows) +
                                                   row.steps_from(origin, bytes));
          before[k] = __saturatef(fmaf(-row.part, column.inverse_step, 1));
          after[k] = __saturatef(fmaf(row.part, column.inverse_step, 1 - column.inverse_step));
          values[k] = fmaf(before[k], rays[k][0], after[k] * rays[k][1]);
        }
        const auto add_pair = [&](int pair) {
#pragma unroll
          for (int k = 0; k < sheet_stack; ++k) {
            before[k] = __saturatef(before[k] - column.inverse_step);
            after[k] = __saturatef(after[k] - column.inverse_step);
            values[k] =
                fmaf(before[k], rays[k][-pair], fmaf(after[k], rays[k][pair + 1], values[k]));
          }
        };
        add_pair(1);
#pragma unroll 1
        for (int pair = 2; pair < pairs; ++pair) add_pair(pair);
        share(column.place, values, sums);
      }
    }
  };

  for (int first = 0; first < geometry.count; first += views_together) {
    const int count = min(views_together, geometry.count - first);
    __syncthreads();
    if (const int view = first + static_cast<int>(threadIdx.x); view < first + count) {
      const Vec middle = axis == 0 ? Vec{planes.middle(), across.middle(), slices.middle()}
                                   : Vec{across.middle(), planes.middle(), slices.middle()};
      views[threadIdx.x] = SheetView(TileProjection(geometry.matrices[view], middle),
                                     {edge, -planes.offset(0), -slices.offset(0)}, axis,
                                     scan.axes + Index{view} * geometry.columns, geometry.columns);
    }
    __syncthreads();
    for (int n = -1; n < count; ++n) {
      if (n >= 0 && views[n].count > 0) {
        __pipeline_wait_prior(0);
        __syncthreads();
      }
      if (n + 1 < count && views[n + 1].count > 0) {
        if (n >= 0 && views[n].count <= 0) __syncthreads();  // That window may still be in use.
        prefetch_columns(scan, Index{first + n + 1} * geometry.columns, views[n + 1], window_rows,
                         reinterpret_cast<float*>(sheet_windows) + (n + 1) % 2 * window_size);
      }
      if (n >= 0 && views[n].count > 0) add_view(views[n], n % 2 * window_size);
    }
  }

  if (sheet >= planes.count) return;
  const Index stride = axis == 0 ? geometry.width : 1;
#pragma unroll
  for (int k = 0; k < sheet_stack; ++k) {
    if (lane + k * sheet_lanes >= slices.count) break;
    float* line =
        volume + Index{slices.first + lane + k * sheet_lanes} * geometry.height * geometry.width +
        Index{planes.first + sheet} * (axis == 0 ? 1 : geometry.width) + across.first * stride;
#pragma unroll
    for (int i = 0; i < sheet_width; ++i) {
      if (i < across.count)
        line[i * stride] = axis == 0 ? sums[i][k] : line[i * stride] + sums[i][k];
    }
  }
}

}  // namespace

void backproject_upright(const DeviceGeometry& geometry, const float* scan, float* volume,
                         const LaunchProgress& progress) {
  const Volumes shape{1, geometry.count, geometry.columns, divide_up(geometry.rows, 4) * 4};
  const DeviceBuffer<float> turned(shape.size());
  tabulate_voxels("weighting rays", turned.data(), shape, [=] __device__(Index, const Voxel& at) {
    if (at.x >= geometry.rows) return 0.0F;
    return Ray(geometry, at.z, at.x, at.y).length *
           zero_unless_finite(scan[(Index{at.z} * geometry.rows + at.x) * geometry.columns + at.y]);
  });
  const Volumes columns{1, 1, geometry.count, geometry.columns};
  const DeviceBuffer<unsigned char> axes(columns.size());
  tabulate_voxels("finding axes", axes.data(), columns, [=] __device__(Index, const Voxel& at) {
    return static_cast<unsigned char>(Ray(geometry, at.y, 0, at.x).axis);
  });
  for (int axis = 0; axis < 2; ++axis) {
    launch_in_parts(
        {"back-projecting",
         divide_up(axis == 0 ? geometry.height : geometry.width, sheet_width) *
             divide_up(axis == 0 ? geometry.width : geometry.height, sheet_planes) *
             divide_up(geometry.depth, sheet_depth),
         block_threads,
         2 * sizeof(float) * geometry.sheet_window.rows * geometry.sheet_window.columns},
        Index{sheet_planes} * sheet_width * sheet_depth * geometry.count / 2, progress,
        sheet_kernel, geometry,
        TurnedScan{turned.data(), axes.data(), static_cast<int>(shape.width)}, axis, volume);
  }
}

}  // namespace lockstep::gpu
