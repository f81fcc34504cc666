#include <cmath>

#include "tests/stages/mri/kspace.hpp"

namespace lockstep::test {
namespace {

/// The pixels 3 and 5 fold onto each other, and the coils weigh them (1, 1) and (1, 2).
void unfolded(Backend& backend) {
  const double root = std::sqrt(2.0);
  const std::vector<Axis> axes{{"coil", 2}, {"y", 2}, {"x", 1}};
  const Arrays inputs{{"input", kspace_of(axes, {0, 0, 8 / root, 0, 0, 0, 13 / root, 0})},
                      {"maps", kspace_of(axes, {1, 0, 1, 0, 1, 0, 2, 0})}};
  EXPECT_THAT(
      values_of(
          run_stage(backend, "sense", inputs, {{"weight", 0.0}, {"stop_at", 1e-6}}).outputs[0]),
      near({3, 0, 5, 0}, 1e-3));
}

const Registration sense_suite(drawn("sense", unfolded));

}  // namespace
}  // namespace lockstep::test
