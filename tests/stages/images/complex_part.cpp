#include <cmath>
#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void parts(Backend& backend) {
  const Array z = array_of({2}, {3, 4, 0, -2}, DType::complex64);
  EXPECT_THAT(applied(backend, "complex_part", z), near({5, 2}, 1e-6));
  EXPECT_THAT(applied(backend, "complex_part", z, {{"part", "phase"}}),
              near({std::atan(4.0 / 3), -std::numbers::pi / 2}, 1e-6));
  EXPECT_THAT(applied(backend, "complex_part", z, {{"part", "imaginary"}}), ElementsAre(4, -2));
}

const Registration complex_part_suite(drawn("complex_part", parts));

}  // namespace
}  // namespace lockstep::test
