#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void complex_part(HostTask& task) {
  const std::string part = task.parameters().choice("part");
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    using Complex = std::complex<T>;
    T (*take)(Complex) = [](Complex z) { return std::abs(z); };
    if (part == "phase") take = [](Complex z) { return std::arg(z); };
    if (part == "real") take = [](Complex z) { return z.real(); };
    if (part == "imaginary") take = [](Complex z) { return z.imag(); };
    const Vector<Complex> values = load<Complex>(task, "input");
    store(task, "output", tabulate(std::ssize(values), [&](Index i) { return take(values[i]); }));
  });
}

}  // namespace lockstep::cpu
