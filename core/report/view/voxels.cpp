#include "core/report/view/voxels.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/array/make.hpp"
#include "core/base/parallel.hpp"

namespace lockstep::view {
namespace {

constexpr float no_voxel = std::numeric_limits<float>::infinity();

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

}  // namespace

float least_voxel(const Array& voxels, const Monitor& monitor) {
  const Index area = voxels.spec().stride(0);
  std::vector<float> least(voxels.spec().extent(0));
  parallel_for(std::ssize(least), {monitor.stop}, [&](Index z) {
    least[z] = std::ranges::min(voxels.values<float>().subspan(z * area, area));
  });
  return std::ranges::min(least);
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
  const float least = least_voxel(voxels, monitor);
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

}  // namespace lockstep::view
