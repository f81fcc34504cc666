#include "core/stages/mri/definitions.hpp"
#include "core/stages/primitives/definitions.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/solvers/fista.hpp"
#include "cpu_reference/solvers/proximal.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/mri_problem.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Soft-thresholds the singular values of each slice's matrix of frames by voxels.
template <class T>
Vector<std::complex<T>> shrink_singular_values(Vector<std::complex<T>> series,
                                               primitives::AxisLines time, Wide<T> threshold,
                                               const Monitor& monitor) {
  using W = std::complex<Wide<T>>;
  const Index size = time.length * time.inner;
  for (auto slice = series.begin(); slice != series.end(); slice += size) {
    const Svd<W> svd({time.length, time.inner, {slice, slice + size}}, monitor);
    std::ranges::transform(svd.shrunk(threshold, std::ssize(svd.values())).values, slice,
                           [](W value) { return std::complex<T>(value); });
  }
  return series;
}

/// Soft-thresholds each voxel's unitary spectrum along time.
template <class T>
Vector<std::complex<T>> shrink_temporal_spectrum(Vector<std::complex<T>> series,
                                                 primitives::AxisLines time, T threshold,
                                                 const Monitor& monitor) {
  const auto frames = static_cast<T>(time.length);
  const T level = threshold * std::sqrt(frames);
  Fourier<T>::along(series, time, false, monitor);
  each(std::ssize(series), [&](Index i) { series[i] = shrink(series[i], level) / frames; });
  Fourier<T>::along(series, time, true, monitor);
  return series;
}

/// The step size is halved, as two unknowns share the one gradient.
void step_low_rank_sparse(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    using C = std::complex<T>;
    const MriProblem<T> problem(task);
    const mri::KspaceLayout& layout = problem.layout;
    const Volumes shape = layout.unknowns();
    const primitives::AxisLines time{layout.slices, layout.frames(), layout.sets * shape.voxels()};
    const auto step_size = ratio<Wide<T>>(0.5, number(task, "gain"));
    const auto threshold = [&](const char* weight) {
      return threshold_for<T>(task, weight, step_size);
    };
    const auto denoised = [&](Vector<C> x) {
      return wavelet_proximal(std::move(x), shape, threshold("wavelet_weight"),
                              {0, mri::wavelet_levels});
    };
    const auto low_rank = [&](Vector<C> x) {
      const Wide<T> level = threshold("weight") * std::sqrt(static_cast<Wide<T>>(shape.voxels()));
      return shrink_singular_values(denoised(std::move(x)), time, level, task.monitor);
    };
    const auto sparse = [&](Vector<C> x) {
      return shrink_temporal_spectrum(denoised(std::move(x)), time, threshold("sparse_weight"),
                                      task.monitor);
    };
    step_fista<C>(
        task, problem.encoding, problem.samples, static_cast<T>(step_size),
        {{{"background", "background_ahead"}, low_rank}, {{"change", "change_ahead"}, sparse}},
        FistaResidual::change);
  });
}

void finish_low_rank_sparse(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    using C = std::complex<T>;
    store(task, "output", add(load<C>(task, "background"), 1, load<C>(task, "change")));
  });
  pass_on(task, "background", "low_rank");
  pass_on(task, "change", "sparse");
}

}  // namespace

SolverPhases low_rank_sparse() {
  return {start_penalised, step_low_rank_sparse, finish_low_rank_sparse};
}

}  // namespace lockstep::cpu
