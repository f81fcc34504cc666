#include <cmath>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void tells_counts_from_line_integrals(Backend& backend) {
  const Array values = array_of({1, 1, 2}, {60, 35});
  EXPECT_THAT(values_of(run_stage(backend, "line_integrals",
                                  {{"input", values},
                                   {"flats", array_of({1, 2}, {110, 110})},
                                   {"darks", array_of({1, 2}, {10, 10})}})
                            .outputs[0]),
              near({std::log(2), std::log(4)}, 1e-6));
  EXPECT_THAT(applied(backend, "line_integrals", values), near({60, 35}, 0));
  EXPECT_THAT(
      applied(backend, "line_integrals", array_of({1, 1}, {0.5}), {{"holds", "transmission"}}),
      near({std::log(2)}, 1e-6));
  EXPECT_THAT(refusal([&] { applied(backend, "line_integrals", array_of({1, 1}, {5000})); }),
              testing::HasSubstr("if it is counts"));
}

const Registration line_integrals_suite(drawn("line_integrals", tells_counts_from_line_integrals));

}  // namespace
}  // namespace lockstep::test
