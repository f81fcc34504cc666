#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/low_rank.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void svd(HostTask& task) {
  with_matrix(task, [&]<class E>(Vector<E> input) {
    store_factors(task, exact_svd(task, std::move(input)));
  });
}

}  // namespace lockstep::cpu
