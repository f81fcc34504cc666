#include "gpu/stages/primitives/arithmetic.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/inputs.hpp"

namespace lockstep::gpu {

void arithmetic(Task& task) {
  const DType type = task.call().outputs.front().dtype;
  const double value = task.parameters().has("value") ? task.parameters().real("value") : 1;
  const bool array = task.has("other");
  with_precision(task, [&]<class T>(T) {
    const DeviceBuffer<T> number(std::vector<T>{static_cast<T>(value), 0});
    combine(static_cast<const T*>(task.input_as("input", type)),
            array ? static_cast<const T*>(task.input_as("other", type)) : number.data(),
            task.output<T>(), task.spec().size(), array ? task.spec("other").size() : 1,
            operation_of(task), is_complex(type));
  });
}

}  // namespace lockstep::gpu
