#include "core/stages/images/definitions.hpp"
#include "gpu/solvers/total_variation.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {
namespace {

template <class T>
TotalVariation<T> denoising_problem(Task& task) {
  const Parameters& given = task.parameters();
  return {images::volumes_of(task.spec(), given), task.input<T>(),
          given.real("noise") * given.real("strength")};
}

}  // namespace

void tv_denoise_start(Task& task) { task.clear_outputs(); }

void tv_denoise_step(Task& task) {
  with_precision(task, [&]<class T>(T) {
    task.set_residual(denoising_problem<T>(task).measured_step(
        task.parameters().integer("iteration"), task.input<T>("dual"), task.input<T>("ahead"),
        task.result<T>("dual"), task.result<T>("ahead")));
  });
}

void tv_denoise_finish(Task& task) {
  with_precision(task, [&]<class T>(T) {
    denoising_problem<T>(task).smooth(task.input<T>("dual"), task.output<T>());
  });
}

}  // namespace lockstep::gpu
