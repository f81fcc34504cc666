#include "gpu/stages/mri/coil_maps.hpp"

#include <algorithm>
#include <cmath>

#include "core/stages/mri/definitions.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/dense.hpp"
#include "gpu/stages/mri/encoding.hpp"

namespace lockstep::gpu {
namespace {

/// The offset in `whole` of each element of a box at its start.
std::vector<Index> offsets_of(const Volumes& box, const Volumes& whole) {
  std::vector<Index> offsets;
  for (Index z = 0; z < box.depth; ++z) {
    for (Index i = 0; i < box.height * box.width; ++i)
      offsets.push_back((z * whole.height + i / box.width) * whole.width + i % box.width);
  }
  return offsets;
}

Index middle_of(const Volumes& box, const Volumes& whole) {
  return (box.depth / 2 * whole.height + box.height / 2) * whole.width + box.width / 2;
}

/// The calibration matrix has a row for each patch, with its coils in turn.
DenseMatrix patches_of(const std::vector<Complex<double>>& middle, const Volumes& limit,
                       const mri::CalibrationRegion& found) {
  const auto& [block, kernel] = found;
  const Index origin = middle_of(limit, limit) - middle_of(block, limit);
  const std::vector<Index> corners =
      offsets_of({1, block.depth - kernel.depth + 1, block.height - kernel.height + 1,
                  block.width - kernel.width + 1},
                 limit);
  const std::vector<Index> taps = offsets_of(kernel, limit);
  std::vector<Complex<double>> rows;
  for (const Index corner : corners) {
    for (Index coil = 0; coil < std::ssize(middle); coil += limit.voxels()) {
      for (const Index tap : taps) rows.push_back(middle[coil + origin + corner + tap]);
    }
  }
  DenseMatrix matrix{std::ssize(corners), std::ssize(rows) / std::ssize(corners), 2};
  copy_to_device(matrix.data(), rows.data(), std::ssize(rows) * Index{sizeof(Complex<double>)});
  return matrix;
}

/// The projection onto the space that the patches span.
std::vector<Complex<double>> projector_of(Task& task, const DenseMatrix& patches) {
  const Svd svd(task, patches);
  std::vector<double> roots;
  for (const double value : svd.values()) {
    const double t =
        std::min(value / (task.parameters().real("threshold") * svd.values().front()) - 0.5, 1.0);
    if (t > 0) roots.push_back(t * std::sqrt(3 - 2 * t));
  }
  const DenseMatrix right = svd.factors(std::ssize(roots)).second.rows_times(roots);
  const DenseMatrix projector = product(task, right, right, Adjoint::left);
  return fetch(as_complex(projector.data()), projector.size());
}

void maps_of_slice(Task& task, const mri::KspaceLayout& layout, Index slice) {
  const Volumes space = layout.images.times(1);
  const Index coils = layout.coils;
  const Index sets = mri::sets_of(task.spec(), task.parameters());
  Complex64* maps = as_complex(task.output<float>()) + slice * sets * coils * space.size();
  if (coils == 1)
    return copy_to_device(maps, std::vector(space.size(), Complex64{1, 0}).data(),
                          space.size() * Index{sizeof(Complex64)});

  const Volumes limit = mri::calibration_limit(layout, task.parameters());
  const DeviceBuffer<Complex<double>> means(coils * limit.size());
  const DeviceBuffer<std::uint8_t> sampled(limit.size());
  average_middle(samples_of(task) + slice * layout.samples().size() / layout.slices,
                 space.times(layout.frames()), coils, limit, means.data(), sampled.data());
  const std::vector<Complex<double>> middle = fetch(means.data(), coils * limit.size());
  const mri::CalibrationRegion found =
      mri::find_calibration(limit, fetch(sampled.data(), limit.size()), task.parameters());
  const std::vector<Complex<double>> projector =
      projector_of(task, patches_of(middle, limit, found));

  const Volumes lags{1, 2 * found.kernel.depth - 1, 2 * found.kernel.height - 1,
                     2 * found.kernel.width - 1};
  const std::vector<Index> taps = offsets_of(found.kernel, lags);
  const Index count = std::ssize(taps);
  std::vector<Complex<double>> correlation(lags.size() * coils * coils);
  for (Index a = 0; a < coils * count; ++a) {
    for (Index b = 0; b < coils * count; ++b) {
      const Index lag = lags.size() / 2 + taps[a % count] - taps[b % count];
      correlation[(lag * coils + a / count) * coils + b / count] +=
          projector[b * coils * count + a] / static_cast<double>(count);
    }
  }
  std::vector<Complex<double>> start(coils);
  for (Index coil = 0; coil < coils; ++coil)
    start[coil] = middle[coil * limit.size() + middle_of(limit, limit)];
  EspiritEigenproblem{space,
                      lags,
                      static_cast<int>(coils),
                      DeviceBuffer(correlation).data(),
                      DeviceBuffer(start).data(),
                      mri::power_iterations,
                      task.parameters().real("crop") - mri::crop_width,
                      mri::crop_width,
                      static_cast<int>(sets),
                      mri::second_start_turn}
      .find_maps(maps, task.launch_progress(1));
}

}  // namespace

void coil_maps(Task& task) {
  const auto layout = mri::layout_of(task.spec());
  for (Index slice = 0; slice < layout.slices; ++slice) maps_of_slice(task, layout, slice);
}

}  // namespace lockstep::gpu
