#include "gpu/stages/primitives/convolve.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/inputs.hpp"

namespace lockstep::gpu {

void convolve(Task& task) {
  const primitives::Planes image = primitives::planes_of(task.spec());
  const primitives::Planes window = primitives::planes_of(task.spec("weights"));
  const ConvolutionShape shape{image.height,
                               image.width,
                               window.height,
                               window.width,
                               task.parameters().choice("mode") == "convolution" ? -1 : 1,
                               filters::border_named(task.parameters().choice("border"))};
  with_precision(task, [&]<class T>(T) {
    const T* in = task.input<T>();
    const T* weights = task.input<T>("weights");
    in_batches(task, task.spec().size(), window.height * window.width,
               [&](Index first, Index count) {
                 convolve_pixels(in, weights, task.output<T>(), shape, first, count);
               });
  });
}

}  // namespace lockstep::gpu
