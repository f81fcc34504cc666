#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void scales_only_what_would_flatten(Backend& backend) {
  const auto scaling = [&](const std::vector<double>& values) {
    const auto found =
        run_stage(backend, "find_scaling", {{"input", array_of({3}, values)}}, {{"type", "uint8"}})
            .outputs;
    return std::vector{found[0].at(0), found[1].at(0)};
  };
  EXPECT_THAT(scaling({0, 3, 5}), near({1, 0}, 0));
  EXPECT_THAT(scaling({1.5, nan, 255.2}), near({1, 0}, 0));
  EXPECT_THAT(scaling({-50.5, 0, 204.5}), near({1, -50.5}, 0));
  EXPECT_THAT(scaling({0, 0.25, 127.5}), near({1, 0}, 0));
  EXPECT_THAT(scaling({0, 0.25, 102}), near({0.4, 0}, 1e-15));
  EXPECT_THAT(scaling({-0.25, 0, 0.75}), near({1.0 / 255, -0.25}, 1e-15));
  EXPECT_THAT(scaling({1000, 1001, 1510}), near({2, 1000}, 1e-12));
  EXPECT_THAT(applied(backend, "cast", array_of({3}, {-0.25, 0, 0.75}),
                      {{"type", "uint8"}, {"step", 1.0 / 255}, {"offset", -0.25}}),
              near({0, 64, 255}, 0));
}

const Registration find_scaling_suite(drawn("find_scaling", scales_only_what_would_flatten));

}  // namespace
}  // namespace lockstep::test
