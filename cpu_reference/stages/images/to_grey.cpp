#include "core/stages/images/definitions.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void to_grey(HostTask& task) {
  const images::GreyMix mix = images::grey_mix(task.input().spec(), task.parameters());
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    const auto in = task.input().values<Stored<T>>();
    const auto out = task.outputs[0].writable<Stored<T>>();
    each(std::ssize(out), [&](Index i) {
      Wide<T> sum = 0;
      for (Index k = mix.first; k < mix.first + mix.count; ++k)
        sum += in[(i / mix.inner * mix.length + k) * mix.inner + i % mix.inner];
      out[i] = static_cast<Stored<T>>(sum / static_cast<Wide<T>>(mix.count));
    });
  });
}

}  // namespace lockstep::cpu
