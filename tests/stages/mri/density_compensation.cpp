#include "tests/stages/mri/trajectory.hpp"

namespace lockstep::test {
namespace {

/// A sample of a full grid stands for its cell, and one of a spoke for its part of a ring.
void weights_are_areas(Backend& backend) {
  const Array grid = array_from(image_spec({2, 32, 2}), [](Index i) {
    const Index place = i % 2 == 0 ? 2 * (i / 2 % 32) : 32 * (i / 64);
    return static_cast<double>(place) / 64 - 0.5;
  });
  EXPECT_THAT(applied(backend, "density_compensation", grid, {{"size", "2x32"}}),
              testing::Each(testing::DoubleNear(1.0 / 64, 0.01 / 64)));

  constexpr Index spokes = 60;
  const Array radial = array_from(image_spec({spokes, 64, 2}), [](Index i) {
    const Index spoke = i / 128;
    const double angle = std::numbers::pi * static_cast<double>(spoke) / spokes;
    return (static_cast<double>(i / 2 % 64) - 31.5) / 64 * (i % 2 == 0 ? cos(angle) : sin(angle));
  });
  const std::vector<double> weights =
      applied(backend, "density_compensation", radial, {{"size", "32"}});
  for (const Index along : {38, 45, 52}) {
    const double area = std::numbers::pi / spokes * (static_cast<double>(along) - 31.5) / 64 / 64;
    EXPECT_NEAR(weights[Index{7} * 64 + along], area, 0.04 * area);
  }
}

const Registration density_compensation_suite(drawn("density_compensation", weights_are_areas));

}  // namespace
}  // namespace lockstep::test
