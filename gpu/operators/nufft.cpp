#include "gpu/operators/nufft.hpp"

#include <algorithm>

namespace lockstep::gpu {

Nufft::Nufft(RealArray points, const mri::Sampling& sampling)
    : sampling_(sampling),
      grid_(mri::nufft_grid(sampling.images)),
      frames_at_once_(std::clamp<Index>(most_cells_at_once / (sampling.frames.run * grid_.size()),
                                        1, sampling.frames.count)),
      fft_(sampling.images, grid_, true) {
  const Index frames = sampling.frames.count;
  for (Index first = 0; first < frames; first += frames_at_once_)
    spreadings_.emplace_back(points, first, std::min(frames_at_once_, frames - first),
                             sampling.samples, grid_);
}

void Nufft::in_batches(const LaunchProgress& progress,
                       const std::function<void(const Batch&, Complex<float>*)>& take) const {
  constexpr Index batches_between_reports = 64;
  const auto [frames, run] = sampling_.frames;
  const Index most = std::clamp<Index>(most_cells_at_once / grid_.size(), 1, run);
  const DeviceBuffer<Complex<float>> grids(frames_at_once_ * most * grid_.size());
  for (Index first = 0, done = 0; first < sampling_.images.count; ++done) {
    if (done > 0 && done % batches_between_reports == 0 && progress.report)
      progress.report(first, sampling_.images.count);
    const Index frame = sampling_.frames.of(first);
    const Batch batch{spreadings_[frame / frames_at_once_], first, frame,
                      std::min(frames_at_once_, frames - frame), std::min(most, run - first % run)};
    take(batch, grids.data());
    first += batch.frames * batch.each;
  }
}

void Nufft::forward(const Complex<float>* images, Complex<float>* values,
                    const LaunchProgress& progress) const {
  in_batches(progress, [&](const Batch& batch, Complex<float>* grids) {
    fft_.forward(images + batch.first_image * sampling_.images.voxels(), batch.frames * batch.each,
                 grids);
    batch.spreading.interpolate(grids, batch.each, values + batch.first_image * sampling_.samples);
  });
}

void Nufft::adjoint(const Complex<float>* values, const float* weights, Complex<float>* images,
                    const LaunchProgress& progress) const {
  in_batches(progress, [&](const Batch& batch, Complex<float>* grids) {
    batch.spreading.spread(values + batch.first_image * sampling_.samples,
                           weights ? weights + batch.first_frame * sampling_.samples : nullptr,
                           batch.each, grids);
    fft_.adjoint(grids, batch.frames * batch.each,
                 images + batch.first_image * sampling_.images.voxels());
  });
}

namespace operators {

LinearOperator<float> nufft(RealArray points, const mri::Sampling& sampling) {
  const Nufft plan(points, sampling);
  return {2 * sampling.images.size(), 2 * sampling.values(),
          [=](const float* x, float* y) { plan.forward(as_complex(x), as_complex(y)); },
          [=](const float* y, float* x) { plan.adjoint(as_complex(y), nullptr, as_complex(x)); }};
}

LinearOperator<float> toeplitz(const float* kernels, const Volumes& images, mri::Frames frames) {
  const Volumes grid = mri::nufft_grid(images);
  const auto apply = [=, fft = PaddedFft(images, grid, false)](const float* x, float* y) {
    const Index most = std::max<Index>(1, most_cells_at_once / grid.size());
    for (Index first = 0; first < images.count; first += most)
      fft.filter(as_complex(x) + first * images.voxels(), first,
                 std::min(most, images.count - first), kernels, frames,
                 as_complex(y) + first * images.voxels());
  };
  return {2 * images.size(), 2 * images.size(), apply, apply, true};
}

}  // namespace operators

}  // namespace lockstep::gpu
