#include <cmath>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void drift_of_spots(Backend& backend) {
  const std::vector<double> shifts{0, 0, 2.3, -4.6, -3.5, 1.25};
  const Array series = array_from(image_spec({3, 80, 96}), [&](Index i) {
    const Shape at = image_spec({3, 80, 96}).position(i);
    double sum = 0;
    for (Index spot = 0; spot < 40; ++spot) {
      const double y = static_cast<double>(at[1] - spot * 37 % 80) - shifts[2 * at[0]];
      const double x = static_cast<double>(at[2] - spot * spot * 7 % 96) - shifts[2 * at[0] + 1];
      sum += std::exp(-(y * y + x * x) / 5);
    }
    return sum;
  });
  for (const char* reference : {"first", "previous"})
    EXPECT_THAT(applied(backend, "find_drift", series, {{"reference", reference}}),
                near(shifts, 0.1));
}

const Registration find_drift_suite(drawn("find_drift", drift_of_spots));

}  // namespace
}  // namespace lockstep::test
