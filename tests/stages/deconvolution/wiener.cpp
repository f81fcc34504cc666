#include "tests/stages/deconvolution/points.hpp"

namespace lockstep::test {
namespace {

void wiener_inverts(Backend& backend) {
  EXPECT_THAT(values_of(run_stage(backend, "wiener", blurred_points(),
                                  {{"balance", 1e-9}, {"border", "periodic"}})
                            .outputs[0]),
              near(points, 1e-3));
}

const Registration wiener_suite(drawn("wiener", wiener_inverts));

}  // namespace
}  // namespace lockstep::test
