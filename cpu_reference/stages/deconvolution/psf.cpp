#include "cpu_reference/stages/deconvolution/psf.hpp"

#include <array>

#include "core/stages/deconvolution/definitions.hpp"
#include "cpu_reference/border.hpp"
#include "cpu_reference/stages/filters/gaussian.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// A channel of the input "psf", cleaned, or else a Gaussian.
Vector<long double> psf_values(const HostTask& task, const deconvolution::BlurLayout& layout,
                               Index channel) {
  if (task.inputs.contains("psf")) {
    Numbers given(layout.psf.voxels());
    task.inputs.at("psf").read(channel * layout.psf.voxels(), given);
    if (count_not_finite(task.inputs.at("psf")) > 0 || std::ranges::max(given) <= 0)
      deconvolution::refuse_psf();
    deconvolution::clean_psf(given, layout.psf, task.parameters());
    return tabulate(std::ssize(given), [&](Index i) { return std::max<long double>(given[i], 0); });
  }
  const std::array bells{gaussian_taps<long double>(layout.sigma[0], layout.psf.depth / 2),
                         gaussian_taps<long double>(layout.sigma[1], layout.psf.height / 2),
                         gaussian_taps<long double>(layout.sigma[2], layout.psf.width / 2)};
  Vector<long double> values(layout.psf.voxels());
  each_voxel(layout.psf, {}, [&](Index i, const VoxelIndex& at) {
    values[i] = bells[0][at.z] * bells[1][at.y] * bells[2][at.x];
  });
  return values;
}

}  // namespace

Vector<long double> centred_psf(HostTask& task, const deconvolution::BlurLayout& layout,
                                Index channel) {
  const Vector<long double> values = psf_values(task, layout, channel);
  const Volumes& psf = layout.psf;
  task.counts["pedestal"] += deconvolution::pedestal_count(
      psf.size(), static_cast<double>(std::ranges::min(values) / std::ranges::max(values)));
  const auto voxel = [&](Index i) {
    return VoxelIndex{0, i / psf.width / psf.height, i / psf.width % psf.height, i % psf.width};
  };
  const long double top = deconvolution::peak_level * std::ranges::max(values);
  const auto moment = [&](Index VoxelIndex::* axis) {
    return sum_of(psf.voxels(), [&](Index i) {
      return values[i] < top ? 0 : values[i] * (axis ? voxel(i).*axis : 1);
    });
  };
  // An even, symmetric PSF has its centroid on a half, which rounding must not tip.
  const auto centre = [&](Index VoxelIndex::* axis) {
    return static_cast<Index>(moment(axis) / moment(nullptr) + 0.501L);
  };
  const VoxelIndex middle{0, centre(&VoxelIndex::z), centre(&VoxelIndex::y),
                          centre(&VoxelIndex::x)};
  const long double total = std::accumulate(values.begin(), values.end(), 0.0L);
  const Volumes& grid = layout.grid;
  Vector<long double> wrapped(grid.voxels());
  for (Index i = 0; i < psf.voxels(); ++i) {
    const auto wrap = [&](Index VoxelIndex::* axis, Index length) {
      return source_index(voxel(i).*axis - middle.*axis, length, Border::wrap);
    };
    wrapped[offset_of(grid, {0, wrap(&VoxelIndex::z, grid.depth), wrap(&VoxelIndex::y, grid.height),
                             wrap(&VoxelIndex::x, grid.width)})] += values[i] / total;
  }
  return wrapped;
}

}  // namespace lockstep::cpu
