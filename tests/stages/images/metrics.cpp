#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void scored(Backend& backend) {
  const auto flat = [](double level) {
    return array_from(image_spec({7, 8}), [=](Index) { return level; });
  };
  const HostResult result =
      run_stage(backend, "metrics", {{"input", flat(3)}, {"truth", flat(2)}}, {{"range", 100.0}});
  EXPECT_NEAR(result.outputs[0].at(0), 0.5, 1e-7);
  EXPECT_NEAR(result.outputs[1].at(0), 40, 1e-5);
  EXPECT_NEAR(result.outputs[2].at(0), 13.0 / 14, 1e-7);
}

const Registration metrics_suite(drawn("metrics", scored));

}  // namespace
}  // namespace lockstep::test
