#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void sharpened_point(Backend& backend) {
  const Array point = with_values(Array(image_spec({9, 9})), {{40, 1}});
  EXPECT_NEAR(
      apply_stage(backend, "unsharp", point, {{"amount", 2.0}, {"border", "constant"}}).at(40),
      3 - 2 * 0.39894347 * 0.39894347, 1e-6);
}

const Registration unsharp_suite(drawn("unsharp", sharpened_point));

}  // namespace
}  // namespace lockstep::test
