// FDK's back projection. A block has 16 x 16 x 32 voxels, and a thread the 32 along z, which share
// their column and their weight in each view. The part of the next view that the block falls on is
// copied to shared memory while this one is summed. An update is four reads of that and eleven
// other instructions, so the two bound it about equally. Voxels so large that their window
// does not fit read the scan itself.

#include <cuda_pipeline.h>

#include "gpu/base/each.cuh"
#include "gpu/operators/rays.cuh"
#include "gpu/stages/ct/fdk_backproject.hpp"

namespace lockstep::gpu {
namespace {

constexpr int side = 16;
constexpr int full_depth = 32;
constexpr int thin_depth = 4;
constexpr int window_columns = 48;  // Neighbouring rows are then half the banks apart.
constexpr int window_rows = 5 * full_depth / 2;
constexpr int views_together = 64;

/// The pixels that a brick reads, counted from the pixel that its middle falls on. The first column
/// is a multiple of four.
struct alignas(16) DetectorWindow {
  DetectorWindow() = default;

  __device__ DetectorWindow(const TileProjection& view_map, const Brick& brick, int deep,
                            float magnification)
      : nearness(1 / (view_map.depth * magnification)) {
    const float3 half{-brick.x.offset(0), -brick.y.offset(0), (deep - 1) + brick.z.offset(0)};
    const auto most = [&](float3 v) { return inner(magnitudes(v), half); };
    const float scale = 1 / (1 - most(view_map.depths));
    const float across = fminf(most(view_map.columns) * scale, 1e4F) + 0.01F;
    const float down = fminf(most(view_map.rows) * scale, 1e4F) + 0.01F;
    left =
        ((view_map.column + __float2int_rd(view_map.column_part - across)) & ~3) - view_map.column;
    top = __float2int_rd(view_map.row_part - down);
    columns = __float2int_rd(view_map.column_part + across) + 2 - left;
    rows = __float2int_rd(view_map.row_part + down) + 2 - top;
  }

  [[nodiscard]] __device__ bool fits() const {
    return columns <= window_columns && rows <= window_rows;
  }

  int left;
  int top;
  int columns;
  int rows;
  float nearness;  ///< The axis's distance from the source, over that of the brick's middle.
};

/// A scan whose rows are padded with zeros to a multiple of four.
struct PaddedScan {
  [[nodiscard]] __device__ const float* find(int view, int row, int column) const {
    const bool inside = row >= 0 && row < rows && column >= 0 && column < pitch;
    return inside ? values + (Index{view} * rows + row) * pitch + column : nullptr;
  }

  const float* values;
  int rows;
  int pitch;
};

__device__ void prefetch_window(const PaddedScan& frames, int view, const TileProjection& view_map,
                                const DetectorWindow window, float* into) {
  constexpr int quads = window_columns / 4;
  constexpr int rows_together = block_threads / quads;
  const int column = threadIdx.x % quads * 4;
  const int row = threadIdx.x / quads;
  if (window.fits() && column < window.columns && row < rows_together) {
    const int top = view_map.row + window.top + row;
    const int left = view_map.column + window.left + column;
    const unsigned present = left >= 0 && left < frames.pitch ? frames.rows : 0;
    const float* from =
        opaque(frames.values + (Index{view} * frames.rows + top) * frames.pitch + left);
    float* to = into + row * window_columns + column;
#pragma unroll
    for (int down = 0; down < window_rows; down += rows_together) {
      if (row + down >= window.rows) break;
      if (static_cast<unsigned>(top + down) < present) {
        __pipeline_memcpy_async(to + down * window_columns, from + Index{down} * frames.pitch,
                                sizeof(float4));
      } else {
        *reinterpret_cast<float4*>(to + down * window_columns) = {};
      }
    }
  }
  __pipeline_commit();
}

__device__ __noinline__ float interpolate(PaddedScan frames, int view, int row, int column,
                                          float down, float across) {
  const auto at = [&](int r, int c) {
    const float* value = frames.find(view, row + r, column + c);
    return value ? *value : 0.0F;
  };
  return mix(mix(at(0, 0), at(0, 1), across), mix(at(1, 0), at(1, 1), across), down);
}

template <bool Upright, int Deep>
__global__ void __launch_bounds__(block_threads, 4)
    fdk_kernel(DeviceGeometry geometry, PaddedScan frames, float* __restrict__ volume,
               Index first_block) {
  __shared__ alignas(16) float pixels[2][window_rows * window_columns];
  __shared__ TileProjection projections[views_together];
  __shared__ DetectorWindow windows[views_together];
  const Brick brick(geometry, first_block + blockIdx.x, side, Deep);
  const int i = threadIdx.x % 8 + threadIdx.x / 128 * 8;
  const int j = threadIdx.x / 8 % side;
  const float3 d{brick.x.offset(i), brick.y.offset(j), brick.z.offset(0)};

  float sums[Deep] = {};
  for (int first = 0; first < geometry.count; first += views_together) {
    const int count = min(views_together, geometry.count - first);
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < count) {
      projections[threadIdx.x] =
          TileProjection(geometry.matrices[first + threadIdx.x], brick.middle());
      windows[threadIdx.x] = DetectorWindow(projections[threadIdx.x], brick, Deep,
                                            static_cast<float>(geometry.magnification));
    }
    __syncthreads();
    prefetch_window(frames, first, projections[0], windows[0], pixels[0]);
    for (int n = 0; n < count; ++n) {
      __pipeline_wait_prior(0);
      __syncthreads();
      if (n + 1 < count)
        prefetch_window(frames, first + n + 1, projections[n + 1], windows[n + 1],
                        pixels[(n + 1) % 2]);
      const TileProjection& view_map = projections[n];
      const float scale = __frcp_rn(1 + inner(view_map.depths, d));
      const float nearness = scale * windows[n].nearness;
      const float weight = nearness * nearness;
      const float u = fmaf(inner(view_map.columns, d), scale, view_map.column_part);
      const float v = fmaf(inner(view_map.rows, d), scale, view_map.row_part);
      const float u_step = view_map.columns.z * scale;
      const float v_step = view_map.rows.z * scale;
      const auto add = [&](auto read) {
#pragma unroll
        for (int k = 0; k < Deep; ++k)
          read(SplitPosition(fmaf(static_cast<float>(k), v_step, v)),
               SplitPosition(Upright ? u : fmaf(static_cast<float>(k), u_step, u)), sums[k]);
      };
      if (windows[n].fits()) {
        constexpr int bytes = sizeof(float);
        const int origin =
            bytes * ((n % 2 * window_rows - windows[n].top) * window_columns - windows[n].left);
        add([&](SplitPosition row, SplitPosition column, float& sum) {
          const auto* p = reinterpret_cast<const float*>(
              reinterpret_cast<const char*>(pixels) +
              row.steps_from(column.steps_from(origin, bytes), bytes * window_columns));
          const float right = weight * column.part;
          const float left = weight - right;
          const float above = fmaf(left, p[0], right * p[1]);
          const float rise =
              fmaf(left, p[window_columns], fmaf(right, p[window_columns + 1], -above));
          sum += fmaf(row.part, rise, above);
        });
      } else {
        add([&](SplitPosition row, SplitPosition column, float& sum) {
          sum = fmaf(weight,
                     interpolate(frames, first + n, view_map.row + row.whole,
                                 view_map.column + column.whole, row.part, column.part),
                     sum);
        });
      }
    }
  }
#pragma unroll
  for (int k = 0; k < Deep; ++k) {
    if (float* voxel = brick.voxel(geometry, volume, i, j, k)) *voxel = sums[k];
  }
}

}  // namespace

void backproject_fdk(const DeviceGeometry& geometry, const float* scan, float* volume,
                     Tally* not_finite, const LaunchProgress& progress) {
  const Volumes shape{1, geometry.count, geometry.rows, divide_up(geometry.columns, 4) * 4};
  const DeviceBuffer<float> padded(shape.size());
  const bool aligned = shape.width == geometry.columns;
  keep_finite(scan, shape.rows() * geometry.columns, aligned ? padded.data() : nullptr, not_finite);
  if (!aligned) {
    tabulate_voxels("aligning rows", padded.data(), shape, [=] __device__(Index, const Voxel& at) {
      return at.x < geometry.columns
                 ? zero_unless_finite(
                       scan[(Index{at.z} * geometry.rows + at.y) * geometry.columns + at.x])
                 : 0.0F;
    });
  }
  const int deep = geometry.depth <= 2 * thin_depth ? thin_depth : full_depth;
  auto kernel = geometry.upright ? fdk_kernel<true, full_depth> : fdk_kernel<false, full_depth>;
  if (deep == thin_depth) kernel = fdk_kernel<false, thin_depth>;
  launch_in_parts({"back-projecting", Brick::count(geometry, side, deep)},
                  Index{block_threads} * deep * geometry.count / 4, progress, kernel, geometry,
                  PaddedScan{padded.data(), geometry.rows, static_cast<int>(shape.width)}, volume);
}

}  // namespace lockstep::gpu
