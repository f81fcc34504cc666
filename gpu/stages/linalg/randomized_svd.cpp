#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/low_rank.hpp"

namespace lockstep::gpu {

void randomized_svd(Task& task) {
  const Index directions = task.output_spec("values").size() + task.parameters().integer("extra");
  write_factors(task, sketched_svd(task, read_matrix(task, "input"), directions,
                                   task.parameters().integer("passes")));
}

}  // namespace lockstep::gpu
