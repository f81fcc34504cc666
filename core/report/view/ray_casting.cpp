#include "core/report/view/ray_casting.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/array/make.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::view {
namespace {

constexpr float no_voxel = std::numeric_limits<float>::infinity();

Vec unit_length(Vec way) { return way * (1 / std::sqrt(way.dot(way))); }

/// It goes plane by plane, so that a picture which is no longer wanted does not hold up the next.
float least_of(const Array& voxels, const Monitor& monitor) {
  const Index area = voxels.spec().stride(0);
  std::vector<float> least(voxels.spec().extent(0));
  parallel_for(std::ssize(least), {monitor.stop}, [&](Index z) {
    least[z] = std::ranges::min(voxels.values<float>().subspan(z * area, area));
  });
  return std::ranges::min(least);
}

/// Gathers the finite elements of the planes that make one plane of voxels.
class VoxelBins {
 public:
  VoxelBins(std::span<float> voxels, Index width, Point factors, bool peaks)
      : voxels_(voxels),
        width_(width),
        factors_(factors),
        peaks_(peaks),
        sums_(voxels.size()),
        counts_(voxels.size()) {}

  void add(const Plane& plane) {
    std::array<double, Plane::longest_run> run;
    for (Index y = 0; y < plane.height; ++y) {
      for (Index from = 0; from < plane.width; from += Plane::longest_run) {
        const auto values = std::span(run).first(std::min(Plane::longest_run, plane.width - from));
        plane.read(y, from, values);
        add_run(values, y / factors_.y * width_ + from / factors_.x, from % factors_.x);
      }
    }
  }

  void finish() {
    constexpr double largest = std::numeric_limits<float>::max() / 4;
    for (std::size_t i = 0; i < voxels_.size(); ++i) {
      voxels_[i] = counts_[i] == 0
                       ? no_voxel
                       : static_cast<float>(std::clamp(peaks_ ? sums_[i] : sums_[i] / counts_[i],
                                                       -largest, largest));
    }
  }

 private:
  void add_run(std::span<const double> values, Index bin, Index filled) {
    for (const double value : values) {
      if (std::isfinite(value)) {
        double& sum = sums_[bin];
        sum = counts_[bin]++ == 0 ? value : peaks_ ? std::max(sum, value) : sum + value;
      }
      if (++filled < factors_.x) continue;
      filled = 0;
      ++bin;
    }
  }

  std::span<float> voxels_;
  Index width_;
  Point factors_;
  bool peaks_;
  std::vector<double> sums_;
  std::vector<int> counts_;
};

/// A point or a step in a volume's indices, as (x, y, z).
using VoxelPoint = std::array<float, 3>;

class RayCaster {
 public:
  RayCaster(const Array& voxels, const Camera& camera)
      : values_(voxels.values<float>().data()), forward_(camera.right.cross(camera.down)) {
    for (int i = 0; i < 3; ++i) {
      const Axis& axis = voxels.spec().axes[2 - i];
      sizes_[i] = axis.size;
      spacings_[i] = axis.spacing;
      diagonal = std::hypot(diagonal, axis.spacing * static_cast<double>(axis.size));
    }
    // A step is one voxel along the axis that the rays cross fastest.
    const VoxelPoint way = in_indices(forward_);
    step_length_ = 1 / std::max({std::abs(way[0]), std::abs(way[1]), std::abs(way[2])});
    step_ = in_indices(forward_ * step_length_);
  }

  /// Calls `take` at each step inside the volume, from front to back, while it returns true.
  /// `through` is measured from the volume's middle.
  template <class Take>
  void walk(Vec through, const Take& take) const {
    VoxelPoint start = in_indices(through);
    float first = -no_voxel;
    float last = no_voxel;
    for (int i = 0; i < 3; ++i) {
      const auto half = static_cast<float>(sizes_[i]) / 2;
      if (std::abs(step_[i]) > 1e-6F) {
        first = std::max(first, -start[i] / step_[i] - half / std::abs(step_[i]));
        last = std::min(last, -start[i] / step_[i] + half / std::abs(step_[i]));
      } else if (std::abs(start[i]) > half) {
        return;
      }
      start[i] += half - 0.5F;
    }
    for (int count = 0; first + 0.5F + static_cast<float>(count) < last; ++count) {
      const float along = first + 0.5F + static_cast<float>(count);
      if (!take(VoxelPoint{start[0] + along * step_[0], start[1] + along * step_[1],
                           start[2] + along * step_[2]}))
        return;
    }
  }

  /// Interpolates trilinearly, and repeats the edge.
  [[nodiscard]] float at(const VoxelPoint& point) const {
    std::array<Index, 3> next;
    VoxelPoint part;
    const float* corner = values_;
    Index stride = 1;
    for (int i = 0; i < 3; stride *= sizes_[i++]) {
      const float place = std::clamp(point[i], 0.0F, static_cast<float>(sizes_[i] - 1));
      const auto whole = static_cast<Index>(place);
      part[i] = place - static_cast<float>(whole);
      corner += whole * stride;
      next[i] = whole + 1 < sizes_[i] ? stride : 0;
    }
    const auto mix = [](float a, float b, float share) { return a + share * (b - a); };
    const auto row = [&](const float* from) { return mix(from[0], from[next[0]], part[0]); };
    const auto plane = [&](const float* from) {
      return mix(row(from), row(from + next[1]), part[1]);
    };
    return mix(plane(corner), plane(corner + next[2]), part[2]);
  }

  [[nodiscard]] float maximum(Vec through, float ground) const {
    walk(through, [&](const VoxelPoint& point) {
      ground = std::max(ground, at(point));
      return true;
    });
    return ground;
  }

  /// The light from a lamp at the eye that comes back, from 0 to 1.
  [[nodiscard]] double shade(Vec through, const Levels& levels) const {
    // At the high level, a hundredth of the diagonal stops 63% of the light.
    const double density = 100 * step_length_ / diagonal;
    double light = 0;
    double clear = 1;
    walk(through, [&](const VoxelPoint& point) {
      const double level = std::min(1.0, (at(point) - levels.low) / (levels.high - levels.low));
      if (!(level > 0.02)) return true;
      const double stopped = clear * (1 - std::exp(-density * level * level));
      light += stopped * (0.6 + 0.4 * level) * (0.2 + 0.8 * facing(point));
      clear -= stopped;
      return clear > 0.01;
    });
    return light;
  }

  double diagonal = 0;

 private:
  [[nodiscard]] VoxelPoint in_indices(Vec way) const {
    return {static_cast<float>(way.x / spacings_[0]), static_cast<float>(way.y / spacings_[1]),
            static_cast<float>(way.z / spacings_[2])};
  }

  /// The cosine between the gradient and the rays, or 1 where there is no gradient.
  [[nodiscard]] double facing(const VoxelPoint& point) const {
    const auto slope = [&](int axis) {
      VoxelPoint before = point;
      VoxelPoint after = point;
      before[axis] -= 1;
      after[axis] += 1;
      return (at(after) - at(before)) / spacings_[axis];
    };
    const Vec gradient{slope(0), slope(1), slope(2)};
    return gradient.dot(gradient) > 0 ? std::abs(unit_length(gradient).dot(forward_)) : 1;
  }

  const float* values_;
  Vec forward_;
  std::array<Index, 3> sizes_{};
  std::array<double, 3> spacings_{};
  double step_length_ = 1;
  VoxelPoint step_{};
};

}  // namespace

Camera Camera::turned(double rightwards, double downwards) const {
  const Vec across =
      unit_length(right * std::cos(rightwards) - right.cross(down) * std::sin(rightwards));
  const Vec forward = unit_length(across.cross(down));
  return {across, forward.cross(across) * std::cos(downwards) - forward * std::sin(downwards)};
}

Array voxels_of(const Piece& piece, const PlaneCut& cut, int depth, Part part, Rendering rendering,
                Index most, const Monitor& monitor) {
  const std::array given{piece.whole.axes.at(depth), piece.whole.axes.at(cut.down),
                         piece.whole.axes.at(cut.across)};
  const bool spaced = std::ranges::all_of(given, [](const Axis& axis) { return axis.spacing > 0; });
  ArraySpec spec = image_spec({1, 1, 1});
  std::array<Index, 3> factors{};
  for (int i = 0; i < 3; ++i) {
    factors[i] = (given[i].size + most - 1) / most;
    spec.axes[i].size = (given[i].size + factors[i] - 1) / factors[i];
    spec.axes[i].spacing = (spaced ? given[i].spacing : 1) * static_cast<double>(given[i].size) /
                           static_cast<double>(spec.extent(i));
  }
  Array voxels(spec);
  const std::span<float> values = voxels.writable<float>();
  const Index area = spec.extent(1) * spec.extent(2);
  parallel_for(spec.extent(0), monitor, [&](Index z) {
    VoxelBins bins(values.subspan(z * area, area), spec.extent(2), {factors[1], factors[2]},
                   rendering == Rendering::maximum);
    PlaneCut own = cut;
    for (own.at[depth] = z * factors[0];
         own.at[depth] < std::min(given[0].size, (z + 1) * factors[0]); ++own.at[depth])
      bins.add(plane_of(piece, own, part));
    bins.finish();
  });
  const float least = least_of(voxels, monitor);
  std::ranges::replace(values, no_voxel, least == no_voxel ? 0 : least);
  return voxels;
}

Levels levels_of_voxels(const Array& voxels) {
  const std::span<const float> values = voxels.values<float>();
  Array image(image_spec({voxels.spec().extent(1), voxels.spec().extent(2)}));
  const std::span<float> peaks = image.writable<float>();
  std::ranges::fill(peaks, -no_voxel);
  for (std::size_t plane = 0; plane < values.size(); plane += peaks.size())
    for (std::size_t i = 0; i < peaks.size(); ++i) peaks[i] = std::max(peaks[i], values[plane + i]);
  const Plane plane = plane_of(piece_of(image), {0, 1, {0, 0}}, Part::real);
  return robust_levels(plane, sample(plane), false);
}

Array cast_rays(const Array& voxels, Rendering rendering, const Camera& camera,
                const Levels& levels, Index side, const Monitor& monitor) {
  const RayCaster caster(voxels, camera);
  const double pixel = caster.diagonal / static_cast<double>(side);
  ArraySpec spec = image_spec({side, side});
  for (Axis& axis : spec.axes) axis.spacing = pixel;
  Array picture(spec);
  const std::span<float> pixels = picture.writable<float>();
  const float ground = rendering == Rendering::maximum ? least_of(voxels, monitor) : 0;
  const auto offset = [&](Index i) { return pixel * static_cast<double>(2 * i + 1 - side) / 2; };
  parallel_for(side, monitor, [&](Index y) {
    for (Index x = 0; x < side; ++x) {
      const Vec through = camera.right * offset(x) + camera.down * offset(y);
      pixels[y * side + x] = rendering == Rendering::maximum
                                 ? caster.maximum(through, ground)
                                 : static_cast<float>(std::lerp(levels.low, levels.high,
                                                                caster.shade(through, levels)));
    }
  });
  return picture;
}

}  // namespace lockstep::view
