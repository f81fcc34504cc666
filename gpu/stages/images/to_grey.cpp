#include "gpu/stages/images/to_grey.hpp"

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {

void to_grey(Task& task) {
  const images::GreyMix mix = images::grey_mix(task.spec(), task.parameters());
  with_precision(task, [&]<class T>(T) {
    mix_channels(task.input<T>() + mix.first * mix.inner, {mix.outer, mix.length, mix.inner},
                 mix.count, task.output<T>());
  });
}

}  // namespace lockstep::gpu
