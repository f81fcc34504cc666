#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/low_rank.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void randomized_svd(HostTask& task) {
  with_matrix(task, [&]<class E>(Vector<E> input) {
    const Index directions = task.output("values").size() + task.parameters().integer("extra");
    store_factors(task, sketched_svd(task, std::move(input), directions,
                                     task.parameters().integer("passes")));
  });
}

}  // namespace lockstep::cpu
