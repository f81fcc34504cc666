// The transpose of Joseph's projector for a curved detector, whose rays never step along z. A
// thread has 8 voxels along z. In each view it finds the columns whose rays pass within a voxel of
// them, and in each column the rows. Columns are located in double, and rows in float from the one
// that is nearest to the lowest voxel.

#include "gpu/operators/rays.cuh"
#include "gpu/operators/voxel_stacks.cuh"

namespace lockstep::gpu {
namespace {

constexpr int arc_stack = 8;

/// The rays of one column, seen from above.
struct ArcColumn {
  double slope;   ///< How far they move sideways in a step.
  double stride;  ///< The signed length of a step.
  bool along_y;
};

/// The whole numbers from `first` to `last`.
struct ArcSpan {
  /// Those within `reach` of `middle` that lie from `least` to `most`.
  __device__ ArcSpan(float middle, float reach, int least, int most) {
    first = max(least, __float2int_ru(middle - reach));
    last = min(most, __float2int_rd(middle + reach));
  }

  int first;
  int last;
};

/// Adds one view to a stack of voxels.
struct ArcGather {
  __device__ void operator()(int view, const Voxel& lowest, int count,
                             float (&sums)[arc_stack]) const {
    const ArcView& v = arc.views[view];
    const Vec way{lowest.x - v.source.x, lowest.y - v.source.y, 0};
    const auto ahead = static_cast<float>(way.dot(v.ahead));
    const auto aside = static_cast<float>(way.dot(v.aside));
    // A ray that touches the voxel passes within 1 of it. The further terms cover rounding.
    const float angle = atan2f(aside, ahead);
    const float spread = rsqrtf(ahead * ahead + aside * aside - 1) + 1e-6F * fabsf(angle);
    const ArcSpan span(static_cast<float>(arc.center) + angle * per_radian,
                       spread * per_radian + 0.02F + 1e-6F * static_cast<float>(columns), 0,
                       columns - 1);
    for (int column = span.first; column <= span.last; ++column) {
      const ArcColumn ray = rays[Index{view} * columns + column];
      const double steps = ray.along_y ? way.y : way.x;
      const float weight =
          hat(static_cast<float>(steps * ray.slope - (ray.along_y ? way.x : way.y)));
      if (weight == 0) continue;
      const float* values = weighted + Index{view} * rows * columns + column;
      if (arc.planar) {
#pragma unroll
        for (int k = 0; k < arc_stack; ++k) {
          if (k < count) sums[k] = fmaf(weight, values[Index{lowest.z + k} * columns], sums[k]);
        }
      } else {
        const double run = steps * ray.stride;
        add_rows(values, weight, v.source.z + run * v.rise - lowest.z, run * v.row_rise, sums);
      }
    }
  }

  /// The ray of row r passes the stack at the height `height + r pitch` above its lowest voxel.
  __device__ void add_rows(const float* values, float weight, double height, double pitch,
                           float (&sums)[arc_stack]) const {
    const auto step = static_cast<float>(pitch);
    const float reach = 1 / step;
    const int nearest = min(max(__float2int_rn(static_cast<float>(-height) * reach), 0), rows - 1);
    const auto start = static_cast<float>(height + nearest * pitch);
#pragma unroll
    for (int k = 0; k < arc_stack; ++k) {
      const float above = start - static_cast<float>(k);
      const ArcSpan span(-above * reach, reach, -nearest, rows - 1 - nearest);
      float sum = 0;
      for (int r = span.first; r <= span.last; ++r)
        sum = fmaf(hat(fmaf(static_cast<float>(r), step, above)),
                   values[Index{nearest + r} * columns], sum);
      sums[k] = fmaf(weight, sum, sums[k]);
    }
  }

  Arc arc;
  const ArcColumn* rays;
  const float* weighted;  ///< The scan, times the length of each ray's step.
  int rows;
  int columns;
  float per_radian;
};

}  // namespace

void backproject_arc(const DeviceGeometry& geometry, const float* scan, float* volume,
                     const LaunchProgress& progress) {
  const Volumes lines{1, 1, geometry.count, geometry.columns};
  const DeviceBuffer<ArcColumn> rays(lines.size());
  tabulate_voxels("tracing columns", rays.data(), lines, [=] __device__(Index, const Voxel& at) {
    const Ray ray(geometry, at.y, 0, at.x, std::true_type());
    const bool along_y = ray.axis == 1;
    const double stride = 1 / (along_y ? ray.along.y : ray.along.x);
    return ArcColumn{stride * (along_y ? ray.along.x : ray.along.y), stride, along_y};
  });
  const Volumes shape{1, geometry.count, geometry.rows, geometry.columns};
  const DeviceBuffer<float> weighted(shape.size());
  tabulate_voxels(
      "weighting rays", weighted.data(), shape, [=] __device__(Index i, const Voxel& at) {
        const Ray ray(geometry, at.z, geometry.arc.planar ? 0 : at.y, at.x, std::true_type());
        return ray.length * zero_unless_finite(scan[i]);
      });
  sum_views_by_stacks<arc_stack>(
      geometry, volume, progress,
      ArcGather{geometry.arc, rays.data(), weighted.data(), geometry.rows, geometry.columns,
                static_cast<float>(1 / geometry.arc.step)});
}

}  // namespace lockstep::gpu
