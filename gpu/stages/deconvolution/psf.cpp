#include "gpu/stages/deconvolution/psf.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "gpu/array/remap.hpp"

namespace lockstep::gpu {
namespace {

std::array<Index, 3> position_in(const Volumes& shape, Index i) {
  return {i / (shape.height * shape.width), i / shape.width % shape.height, i % shape.width};
}

/// A channel's PSF, measured or Gaussian, with no negative value and a sum of 1.
std::vector<double> psf_of(const Task& task, const deconvolution::BlurLayout& layout,
                           std::vector<double> psf) {
  const Volumes& shape = layout.psf;
  if (!std::ranges::all_of(psf, [](double value) { return std::isfinite(value); }))
    deconvolution::refuse_psf();
  if (!psf.empty()) deconvolution::clean_psf(psf, shape, task.parameters());
  const std::array middle{shape.depth / 2, shape.height / 2, shape.width / 2};
  for (Index i = std::ssize(psf); i < shape.size(); ++i) {
    double squares = 0;
    for (int axis = 0; axis < 3; ++axis)
      squares += power(static_cast<double>(position_in(shape, i)[axis] - middle[axis]) /
                       layout.sigma[axis]);
    psf.push_back(std::exp(-squares / 2));
  }
  long double total = 0;
  for (double& value : psf) total += value = std::max(value, 0.0);
  if (total == 0) deconvolution::refuse_psf();
  for (double& value : psf) value /= static_cast<double>(total);
  return psf;
}

std::array<Index, 3> centre_of(const std::vector<double>& psf, const Volumes& shape) {
  const double peak = std::ranges::max(psf);
  std::array<double, 3> moments{};
  double mass = 0;
  for (Index i = 0; i < shape.size(); ++i) {
    if (psf[i] < deconvolution::peak_level * peak) continue;
    mass += psf[i];
    const std::array<Index, 3> position = position_in(shape, i);
    for (int axis = 0; axis < 3; ++axis)
      moments[axis] += psf[i] * static_cast<double>(position[axis]);
  }
  std::array<Index, 3> centre{};
  // An even, symmetric PSF has its centroid on a half, which rounding must not tip.
  for (int axis = 0; axis < 3; ++axis) centre[axis] = std::llround(moments[axis] / mass + 0.001);
  return centre;
}

}  // namespace

GivenPsfs fetch_psfs(Task& task, const deconvolution::BlurLayout& layout) {
  GivenPsfs given(layout.psfs);
  for (Index channel = 0; task.has("psf") && channel < layout.psfs; ++channel)
    given[channel] =
        fetch(task.input<double>("psf") + channel * layout.psf.size(), layout.psf.size());
  return given;
}

template <class T>
void find_transfer_functions(Task& task, const deconvolution::BlurLayout& layout, GivenPsfs given,
                             Complex<T>* spectra) {
  const DeviceBuffer<T> wrapped(layout.psfs * layout.grid.voxels());
  Index pedestal = 0;
  for (Index channel = 0; channel < layout.psfs; ++channel) {
    const std::vector<double> psf = psf_of(task, layout, std::move(given[channel]));
    const auto [least, peak] = std::ranges::minmax(psf);
    pedestal += deconvolution::pedestal_count(std::ssize(psf), least / peak);
    wrap_psf(DeviceBuffer(psf).data(), layout.psf, centre_of(psf, layout.psf), layout.grid,
             wrapped.data() + channel * layout.grid.voxels());
  }
  task.count("pedestal", pedestal);
  task.plans().to_half_spectrum(dtype_of<T>(), layout.grid.times(layout.psfs), wrapped.data(),
                                spectra);
}

template void find_transfer_functions(Task&, const deconvolution::BlurLayout&, GivenPsfs,
                                      Complex<float>*);
template void find_transfer_functions(Task&, const deconvolution::BlurLayout&, GivenPsfs,
                                      Complex<double>*);

void write_cropped(Task& task, const deconvolution::BlurLayout& layout, const void* grid_values) {
  const Volumes& from = layout.grid;
  const Volumes& to = layout.image;
  remap(grid_values, task.output_memory(), size_of(task.call().outputs[0].dtype),
        {{from.count, to.count},
         {from.depth, to.depth},
         {from.height, to.height},
         {from.width, to.width}},
        filters::Border::nearest);
}

}  // namespace lockstep::gpu
