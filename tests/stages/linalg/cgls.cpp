#include <cmath>

#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

void fits_small_systems(Backend& backend) {
  const Array powers =
      array_from(image_spec({100, 3}), [](Index i) { return std::pow(i / 3 * 10, i % 3); });
  const Array curve =
      run_stage(backend, "matmul", {{"input", powers}, {"right", array_of({3}, {20, 0.5, 1e-4})}})
          .outputs[0];
  EXPECT_NEAR(run_stage(backend, "cgls", {{"input", powers}, {"rhs", curve}}).outputs[0].at(0), 20,
              0.01)
      << "badly scaled columns";
  for (const Arrays& inputs : small_systems({2, 3, 2})) {
    const HostResult result = run_stage(backend, "cgls", inputs);
    EXPECT_THAT(values_of(result.outputs[0]), near({1, 2}, 1e-6));
    EXPECT_NEAR(result.outputs[1].at(0), std::sqrt(3.0), 1e-6);
    EXPECT_THAT(values_of(run_stage(backend, "cgls", inputs, {{"damping", 1.0}}).outputs[0]),
                near({7.0 / 8, 11.0 / 8}, 1e-6));
  }
}

const Registration cgls_suite(drawn("cgls", fits_small_systems));

}  // namespace
}  // namespace lockstep::test
