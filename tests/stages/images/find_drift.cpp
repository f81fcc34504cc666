#include <cmath>

#include "core/base/random.hpp"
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

/// A GPU takes these frames in two batches, which overlap.
std::vector<Case> long_series() {
  const ArraySpec spec = image_spec({33, 256, 256});
  const Array series = array_from(spec, [&](Index i) {
    const Index frame = i / 256 / 256;
    return Random(1).uniform((i / 256 + frame) % 256 * 256 + (i + frame * frame % 7) % 256);
  });
  return {{"many frames against the first", {{"input", series}}, {{"reference", "first"}}},
          {"many frames in a chain", {{"input", series}}, {{"reference", "previous"}}}};
}

const Registration find_drift_suite(drawn("find_drift", drift_of_spots, long_series));

}  // namespace
}  // namespace lockstep::test
