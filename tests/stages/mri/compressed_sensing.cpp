#include <cmath>

#include "tests/stages/mri/kspace.hpp"

namespace lockstep::test {
namespace {

/// With full sampling the stage only shrinks. The image (0, 4) has the greatest value 4, so t is 1.
void shrunk_step(Backend& backend) {
  const double root = std::sqrt(2.0);
  const Array kspace = kspace_of({{"coil", 1}, {"y", 1}, {"x", 2}}, {4 / root, 0, 4 / root, 0});
  EXPECT_THAT(applied(backend, "compressed_sensing", kspace, {{"penalty", "tv"}, {"weight", 0.25}}),
              near({1, 0, 3, 0}, 1e-3));
  // The one detail is 4 in an orthonormal 2 x 2 cell, and each pixel has half of what it loses.
  EXPECT_THAT(applied(backend, "compressed_sensing", kspace, {{"weight", 0.25}}),
              near({0.5, 0, 3.5, 0}, 1e-3));
  // Along time, the first pixel goes from 0 to 4, and the second stays at 2.
  const Array series = kspace_of({{"t", 2}, {"coil", 1}, {"y", 1}, {"x", 2}},
                                 {2 / root, 0, 2 / root, 0, -2 / root, 0, 6 / root, 0});
  EXPECT_THAT(applied(backend, "compressed_sensing", series,
                      {{"penalty", "temporal_tv"}, {"weight", 0.25}}),
              near({1, 0, 2, 0, 3, 0, 2, 0}, 1e-3));
}

const Registration compressed_sensing_suite(drawn("compressed_sensing", shrunk_step));

}  // namespace
}  // namespace lockstep::test
