#include <span>

#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/mri/coil_mixing.hpp"

namespace lockstep::cpu {

void compress_coils(HostTask& task) {
  const Array& basis = task.inputs.contains("basis") ? task.inputs.at("basis") : task.input();
  const Index slices = mri::slices_of(basis.spec());
  const Index kept = mri::coil_lines(task.outputs[0].spec()).length;
  primitives::AxisLines lines = mri::coil_lines(task.input().spec());
  primitives::AxisLines of_basis = mri::coil_lines(basis.spec());
  lines.outer /= slices;
  of_basis.outer /= slices;
  with_precision(task, [&]<class T>(T) {
    using C = std::complex<T>;
    using W = std::complex<Wide<T>>;
    const Vector<C> values = load<C>(task, "input");
    const Vector<C> components = load<C>(basis);
    Vector<C> result = zeros<C>(task.outputs[0].size());
    const Monitor quiet{task.monitor.stop};
    for (Index slice = 0; slice < slices; ++slice) {
      task.monitor.report(static_cast<double>(slice) / static_cast<double>(slices));
      Matrix<W> mixing =
          Svd<W>(coil_products(&components[slice * basis.size() / slices], of_basis, quiet), quiet)
              .right_factor(kept);
      for (Index k = 0; k < kept; ++k) {
        const std::span row(mixing.row(k), lines.length);
        const W largest = std::ranges::max(row, {}, squared<W>);
        for (W& entry : row) entry *= std::conj(largest) * ratio<Wide<T>>(1, std::abs(largest));
      }
      mix_coils(&values[slice * std::ssize(values) / slices], lines, mixing,
                &result[slice * std::ssize(result) / slices], quiet);
    }
    store(task, "output", result);
  });
}

}  // namespace lockstep::cpu
