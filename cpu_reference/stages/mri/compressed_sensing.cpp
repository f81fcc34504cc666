#include "core/stages/mri/definitions.hpp"
#include "cpu_reference/solvers/fista.hpp"
#include "cpu_reference/solvers/proximal.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/mri_problem.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Denoises each voxel's line along time.
template <class C>
Vector<C> temporal_tv_proximal(const Vector<C>& series, const mri::KspaceLayout& layout,
                               Real<C> weight) {
  const auto transposed = [&](const Vector<C>& values, Index rows, Index columns) {
    return tabulate(std::ssize(values), [&](Index i) {
      return values[i - i % (rows * columns) + i % rows * columns + i / rows % columns];
    });
  };
  const Index frames = layout.frames();
  const Index voxels = layout.sets * layout.images.voxels();
  return transposed(
      tv_proximal(transposed(series, frames, voxels), {layout.slices, 1, voxels, frames, 1}, weight,
                  mri::inner_iterations),
      voxels, frames);
}

void step_compressed_sensing(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    using C = std::complex<T>;
    const MriProblem<T> problem(task);
    const Volumes shape = problem.layout.unknowns();
    const auto step_size = ratio<Wide<T>>(1, number(task, "gain"));
    const T threshold = threshold_for<T>(task, "weight", step_size);
    const auto proximal = [&](Vector<C> image) {
      if (task.parameters().choice("penalty") == "temporal_tv")
        return temporal_tv_proximal(image, problem.layout, threshold);
      if (task.parameters().choice("penalty") == "tv")
        return tv_proximal(image, shape, threshold, mri::inner_iterations);
      return wavelet_proximal(std::move(image), shape, threshold, {0, mri::wavelet_levels});
    };
    step_fista<C>(task, problem.encoding, problem.samples, static_cast<T>(step_size),
                  {{{"image", "ahead"}, proximal}}, FistaResidual::change);
  });
}

void finish_compressed_sensing(HostTask& task) {
  task.monitor.check();
  pass_on(task, "image", "output");
}

}  // namespace

SolverPhases compressed_sensing() {
  return {start_penalised, step_compressed_sensing, finish_compressed_sensing};
}

}  // namespace lockstep::cpu
