#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/linalg/low_rank.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

void svt(HostTask& task) {
  with_matrix(task, [&]<class E>(Vector<E> input) {
    const Svd<E> svd = exact_svd(task, std::move(input));
    const Real<E> unit = task.parameters().choice("scale") == "relative" ? svd.values()[0] : 1;
    store(task, "output",
          svd.shrunk(task.parameters().real("threshold") * unit, std::ssize(svd.values())).values);
    store(task, "values", svd.values());
  });
}

}  // namespace lockstep::cpu
