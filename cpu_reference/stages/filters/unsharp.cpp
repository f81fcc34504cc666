#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void unsharp(HostTask& task) {
  gaussian(task);
  with_precision(task, [&]<class T>(T) {
    const Stored<T>* in = task.input().values<Stored<T>>().data();
    Stored<T>* out = task.outputs[0].writable<Stored<T>>().data();
    const auto amount = static_cast<T>(task.parameters().real("amount"));
    each(task.input().size(),
         [=](Index i) { out[i] = static_cast<Stored<T>>(in[i] + amount * (T{in[i]} - out[i])); });
  });
}

}  // namespace lockstep::cpu
