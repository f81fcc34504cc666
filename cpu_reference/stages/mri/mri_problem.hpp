#pragma once

#include <memory>

#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/operators/centred_fft.hpp"
#include "cpu_reference/operators/coil_maps.hpp"
#include "cpu_reference/operators/linear_operator.hpp"
#include "cpu_reference/operators/mask.hpp"
#include "cpu_reference/operators/nufft.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {

/// Samples the coils' images and grids them again, by the task's Toeplitz kernels. Its `adjoint` is
/// the identity, as in normal_equations.
template <class T>
LinearOperator<std::complex<T>> gridded_sampling(const HostTask& task,
                                                 const std::shared_ptr<const Vector<T>>& kernels) {
  const Volumes shape = mri::layout_of(task.input().spec()).samples();
  LinearOperator<std::complex<T>> convolution = NonCartesian<T>::toeplitz(
      kernels, shape,
      mri::toeplitz_frames(task.input().spec(), task.inputs.at("toeplitz").spec(),
                           shape.dimensions),
      task.monitor);
  convolution.adjoint = [](Operand<std::complex<T>> x) { return x.take(); };
  return convolution;
}

/// What an MRI reconstruction solves: `encoding` x = `samples`. With a Toeplitz kernel, the samples
/// are gridded, and `encoding` gives the gridded samples of an image. Its other direction then only
/// combines the coils, so that the two in turn are still A'A.
template <class T>
struct MriProblem {
  using C = std::complex<T>;

  explicit MriProblem(const HostTask& task)
      : layout(mri::layout_of(specs_of(task.inputs))),
        samples(load<C>(mri::kspace_of(task.inputs))),
        maps(shared(task.inputs.contains("maps")
                        ? load<C>(task, "maps")
                        : Vector<C>(layout.slices * layout.images.voxels(), 1))),
        kernels(task.inputs.contains("toeplitz") ? shared(load<T>(task, "toeplitz")) : nullptr),
        encoding((kernels ? gridded_sampling(task, kernels)
                          : sampling_mask() *
                                operators::centred_fft<T>(layout.samples(), task.monitor)) *
                 operators::coil_maps(maps, layout)) {}

  /// The mean gain of the sampling where it is not Cartesian, and else 1.
  [[nodiscard]] Wide<T> mean_sampling() const {
    if (!kernels) return 1;
    return sum_of(std::ssize(*kernels), [&](Index i) { return Wide<T>{(*kernels)[i]}; }) /
           static_cast<Wide<T>>(kernels->size());
  }

  /// The greatest gain of the sampling, with a margin, where it is not Cartesian, and else 1.
  [[nodiscard]] Wide<T> greatest_sampling(const Monitor& monitor) const {
    if (!kernels) return 1;
    const Volumes shape =
        layout.images.times(std::ssize(*kernels) / mri::nufft_grid(layout.images).size());
    const auto convolution =
        NonCartesian<T>::toeplitz(kernels, shape, {shape.count}, {monitor.stop});
    Vector<C> image(shape.size());
    for (Index frame = 0; frame < shape.count; ++frame)
      image[offset_of(shape, {frame, shape.depth / 2, shape.height / 2, shape.width / 2})] = 1;
    Wide<T> norm = 0;
    for (int iteration = 0; iteration < mri::norm_iterations; ++iteration) {
      image = convolution.forward(std::move(image));
      norm = std::sqrt(squared_norm(image));
      for (C& value : image) value *= static_cast<T>(ratio<Wide<T>>(1, norm));
    }
    return mri::norm_margin * norm;
  }

  /// A bound on the maps' squared norm: the greatest sum of a set's squares and of its
  /// overlaps with the other sets.
  [[nodiscard]] Wide<T> gain() const {
    const Index voxels = layout.images.voxels();
    const Index pitch = layout.coils * voxels;
    return std::ranges::max(tabulate(layout.slices * layout.sets * voxels, [&](Index i) {
      const Index set = i / voxels;
      const C* own = &(*maps)[set * pitch + i % voxels];
      Wide<T> sum = 0;
      for (Index other = -(set % layout.sets); other < layout.sets - set % layout.sets; ++other) {
        std::complex<Wide<T>> overlap;
        for (Index at = 0; at < pitch; at += voxels)
          overlap += std::complex<Wide<T>>(std::conj(own[at])) *
                     std::complex<Wide<T>>(own[other * pitch + at]);
        sum += other == 0 ? overlap.real() : std::abs(overlap);
      }
      return sum;
    }));
  }

  mri::KspaceLayout layout;
  Vector<C> samples;
  std::shared_ptr<const Vector<C>> maps;
  std::shared_ptr<const Vector<T>> kernels;
  LinearOperator<C> encoding;

 private:
  /// A point of k-space counts as measured if any coil's sample there is not 0.
  [[nodiscard]] LinearOperator<C> sampling_mask() const {
    const Index voxels = layout.images.voxels();
    std::vector<std::uint8_t> measured(layout.images.size());
    each_voxel(layout.images, {}, [&](Index i, const VoxelIndex& at) {
      const C* first = &samples[i + at.volume * (layout.coils - 1) * voxels];
      for (Index coil = 0; coil < layout.coils && measured[i] == 0; ++coil)
        measured[i] = first[coil * voxels] != C{} ? 1 : 0;
    });
    return operators::mask<C>(std::move(measured), {layout.images.count, layout.coils, voxels});
  }
};

/// The start of a reconstruction by FISTA. Its weights are relative to the port "scale", max |A'b|,
/// and its step size to "gain".
inline void start_penalised(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const MriProblem<T> problem(task);
    start_from_zero(task);
    store_number(task, "scale", greatest_magnitude(problem.encoding.adjoint(problem.samples)));
    store_number(task, "gain", problem.gain() * problem.greatest_sampling(task.monitor));
  });
}

/// The threshold of a proximal step, for the penalty whose weight is that parameter.
template <class T>
T threshold_for(const HostTask& task, const char* weight, Wide<T> step_size) {
  return static_cast<T>(task.parameters().real(weight) * step_size * number(task, "scale"));
}

}  // namespace lockstep::cpu
