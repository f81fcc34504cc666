#include "gpu/stages/primitives/matmul.hpp"

#include "gpu/stages/catalog.hpp"
#include "gpu/stages/primitives/inputs.hpp"

namespace lockstep::gpu {

void matmul(Task& task) {
  const primitives::MatmulShape product = primitives::product_of(task.spec(), task.spec("right"));
  const Matrices size{product.batch, product.rows, product.depth, product.columns,
                      product.one_right ? 0 : product.depth * product.columns};
  with_precision(task, [&]<class T>(T) {
    const T* left = task.input<T>();
    const T* right = task.input<T>("right");
    in_batches(task, product_tiles(size), 256 * size.depth, [&](Index first, Index count) {
      multiply(left, right, task.output<T>(), size, first, count);
    });
  });
}

}  // namespace lockstep::gpu
