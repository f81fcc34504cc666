#include <map>

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/images/pointwise.hpp"

namespace lockstep::gpu {

void complex_part(Task& task) {
  const std::map<std::string, Component> parts{{"magnitude", Component::magnitude},
                                               {"phase", Component::phase},
                                               {"real", Component::real},
                                               {"imaginary", Component::imaginary}};
  with_precision(task, [&]<class T>(T) {
    Pointwise<T>::take(as_complex(task.parts<T>("input", true)), task.output<T>(),
                       task.spec().size(), parts.at(task.parameters().choice("part")));
  });
}

}  // namespace lockstep::gpu
