#include <cmath>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void leaves_a_large_object(Backend& backend) {
  const auto object = [](Index i) {
    return std::hypot(i / 256 - 120, i % 256 - 130) < 85 ? 30.0 : 0.0;
  };
  const Array image = array_from(image_spec({240, 256}), [&](Index i) {
    return 500 - 1.5 * static_cast<double>(i % 256) + object(i);
  });
  const std::vector<double> level = applied(backend, "remove_background", image);
  for (Index i = 0; i < image.size(); i += 97) EXPECT_NEAR(level[i] - level[0], object(i), 1e-3);
}

const Registration remove_background_suite(drawn("remove_background", leaves_a_large_object));

}  // namespace
}  // namespace lockstep::test
