#include "core/base/random.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void noise_on_a_slope(Backend& backend) {
  const Array image = array_from(image_spec({200, 300}), [](Index i) {
    return 0.1 * static_cast<double>(i % 300) + 3 * Random(1).normal(i);
  });
  EXPECT_THAT(applied(backend, "estimate_noise", image), near({3}, 0.05));
}

const Registration estimate_noise_suite(drawn("estimate_noise", noise_on_a_slope));

}  // namespace
}  // namespace lockstep::test
