#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/filters/morphology.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void top_hat(HostTask& task) {
  const bool bright = task.parameters().choice("objects") == "bright";
  apply_morphology(task, bright ? "open" : "close");
  with_real_type(task.input().spec().dtype, [&]<class T>(T) {
    const T* in = task.input().values<T>().data();
    T* out = task.outputs[0].writable<T>().data();
    each(task.input().size(), [=](Index i) { out[i] = bright ? in[i] - out[i] : out[i] - in[i]; });
  });
}

}  // namespace lockstep::cpu
