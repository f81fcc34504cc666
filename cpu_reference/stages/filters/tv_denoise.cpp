#include "cpu_reference/operators/gradient.hpp"
#include "cpu_reference/solvers/fista.hpp"
#include "cpu_reference/solvers/proximal.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
T variation_weight(const HostTask& task) {
  return static_cast<T>(task.parameters().real("strength") * task.parameters().real("noise"));
}

template <class T>
std::span<const Stored<T>> values_at(const HostTask& task, const std::string& port) {
  return task.inputs.at(port).values<Stored<T>>();
}

/// ||D'p - D'q|| / ||D'p||
template <class T>
Wide<T> change_of_image(std::span<const Stored<T>> p, std::span<const Stored<T>> q,
                        const Volumes& shape) {
  using operators::VoxelRun;
  Vector<Wide<T>> changes(shape.rows() * VoxelRun::count_in_row(shape));
  Vector<Wide<T>> norms(changes.size());
  operators::each_run(shape, [&](const VoxelRun& run) {
    std::array<T, VoxelRun::most> now;
    std::array<T, VoxelRun::most> before;
    operators::gradient_adjoint_in(run, shape, p, now.data());
    operators::gradient_adjoint_in(run, shape, q, before.data());
    Wide<T> change = 0;
    Wide<T> norm = 0;
    for (Index x = 0; x < run.size; ++x) {
      change += squared(now[x] - before[x]);
      norm += squared(now[x]);
    }
    changes[run.number] = change;
    norms[run.number] = norm;
  });
  const auto total = [](const Vector<Wide<T>>& terms) {
    return sum_of(std::ssize(terms), [&](Index i) { return terms[i]; });
  };
  return std::sqrt(ratio(total(changes), total(norms)));
}

/// FISTA runs on the dual problem, whose unknown is a field of vectors no longer than 1. A step is
/// so little arithmetic that it works in the ports' own memory, as copies would take most of its
/// time.
template <class T>
void step_dual(HostTask& task) {
  const Volumes shape = volumes_of(task);
  const auto previous = values_at<T>(task, "dual");
  const auto dual = task.output("dual").writable<Stored<T>>();
  const auto ahead = task.output("ahead").writable<Stored<T>>();
  const T momentum = fista_momentum<T>(task.parameters().integer("iteration"));
  tv_dual_step<T>(values_at<T>(task, "input"), values_at<T>(task, "ahead"), shape,
                  variation_weight<T>(task), [=](Index i, T value) {
                    dual[i] = static_cast<Stored<T>>(value);
                    ahead[i] = static_cast<Stored<T>>(value + momentum * (value - previous[i]));
                  });
  store_number(task, "residual", change_of_image<T>(dual, previous, shape));
}

void step_tv_denoise(HostTask& task) {
  with_precision(task, [&]<class T>(T) { step_dual<T>(task); });
}

void finish_tv_denoise(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    store(task, "output",
          tv_primal<T>(values_at<T>(task, "input"), values_at<T>(task, "dual"), volumes_of(task),
                       variation_weight<T>(task)));
  });
}

}  // namespace

SolverPhases tv_denoise() { return {start_from_zero, step_tv_denoise, finish_tv_denoise}; }

}  // namespace lockstep::cpu
