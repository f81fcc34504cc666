#include "cpu_reference/stages.hpp"

namespace lockstep::cpu {

void remove_beam_decay(HostTask& task) {
  const Index pixels = task.input().spec().stride(0);
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    const auto in = task.input().values<T>();
    const auto out = task.outputs[0].writable<T>();
    parallel_for(std::ssize(in) / pixels, task.monitor, [&](Index view) {
      const T level = task.inputs.at("decay").values<T>()[view];
      for (Index i = view * pixels; i < (view + 1) * pixels; ++i) out[i] = in[i] - level;
    });
  });
}

}  // namespace lockstep::cpu
