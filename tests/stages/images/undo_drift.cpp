#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void moved_back(Backend& backend) {
  const Arrays inputs{{"input", array_of({2, 1, 3}, {0, 1, 0, 0, 0, 1})},
                      {"shifts", array_of({2, 2}, {0, 0, 0, 1})}};
  EXPECT_THAT(
      values_of(run_stage(backend, "undo_drift", inputs, {{"border", "constant"}}).outputs[0]),
      ElementsAre(0, 1, 0, 0, 1, 0));
}

const Registration undo_drift_suite(drawn("undo_drift", moved_back));

}  // namespace
}  // namespace lockstep::test
