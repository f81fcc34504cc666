#include "gpu/stages/catalog.hpp"
#include "gpu/stages/linalg/low_rank.hpp"

namespace lockstep::gpu {

void svd(Task& task) { write_factors(task, Svd(task, read_matrix(task, "input"))); }

}  // namespace lockstep::gpu
