#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/low_rank.hpp"

namespace lockstep::gpu {

void svt(Task& task) {
  const Svd svd(task, read_matrix(task, "input"));
  double amount = task.parameters().real("threshold");
  if (task.parameters().choice("scale") == "relative") amount *= svd.values().front();
  if (task.call().precision == Precision::float32) {
    svd.write_thresholded(task.parts<float>("input"), amount, task.output<float>());
  } else {
    write_matrix(task, "output", svd.thresholded(amount, matrix_shape_of(task).shorter()));
  }
  task.set("values", svd.values());
}

}  // namespace lockstep::gpu
