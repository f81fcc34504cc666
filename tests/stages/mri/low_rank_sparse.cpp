#include <cmath>

#include "tests/stages/mri/kspace.hpp"

namespace lockstep::test {
namespace {

/// One pixel in two frames, (3, 4): its singular value 5 loses 0.25 x 4.
void one_part_only(Backend& backend) {
  const Array kspace = kspace_of({{"t", 2}, {"coil", 1}, {"y", 1}, {"x", 1}}, {3, 0, 4, 0});
  EXPECT_THAT(applied(backend, "low_rank_sparse", kspace,
                      {{"weight", 0.25}, {"sparse_weight", 10.0}, {"stop_at", 0.0}}),
              near({2.4, 0, 3.2, 0}, 1e-3));
  // Its spectrum (7, -1) / sqrt(2) loses 1 too, which leaves only the mean.
  const double mean = 3.5 - std::sqrt(0.5);
  EXPECT_THAT(applied(backend, "low_rank_sparse", kspace,
                      {{"weight", 10.0}, {"sparse_weight", 0.25}, {"stop_at", 0.0}}),
              near({mean, 0, mean, 0}, 1e-3));
}

const Registration low_rank_sparse_suite(drawn("low_rank_sparse", one_part_only));

}  // namespace
}  // namespace lockstep::test
