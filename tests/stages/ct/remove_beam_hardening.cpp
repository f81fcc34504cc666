#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void follows_the_polynomial_and_its_tangents(Backend& backend) {
  const Array scan(scan_spec({0, 90}, 1, 3), array_of({6}, {-1, 0, 0.5, 1, 2, 3}).memory());
  EXPECT_THAT(
      applied(
          backend, "remove_beam_hardening", scan,
          {{"linear", 2.0}, {"quadratic", 1.0}, {"cubic", 0.5}, {"quartic", 0.25}, {"limit", 2.0}}),
      near({-2, 0, 1.328125, 3.75, 16, 36}, 0));
  const Array noise = random_array(scan_spec({0, 90}, 3, 50), 1, -0.1, 6);
  EXPECT_EQ(applied(backend, "remove_beam_hardening", noise), values_of(noise));
}

std::vector<Case> with_holes() {
  const Array scan = random_array(scan_spec({0, 90}, 3, 50), 1, -0.1, 6);
  return {{"NaN", {{"input", with_values(scan, {{3, nan}, {90, inf}})}}, {{"quadratic", 0.1}}}};
}

const Registration remove_beam_hardening_suite(drawn("remove_beam_hardening",
                                                     follows_the_polynomial_and_its_tangents,
                                                     with_holes));

}  // namespace
}  // namespace lockstep::test
