#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void takes_levels_off(Backend& backend) {
  const Array scan(scan_spec({0, 90}, 1, 2), array_of({4}, {1, 2, 3, 4}).memory());
  EXPECT_THAT(values_of(run_stage(backend, "remove_beam_decay",
                                  {{"input", scan}, {"decay", array_of({2}, {0.5, -1})}})
                            .outputs[0]),
              near({0.5, 1.5, 4, 5}, 0));
}

const Registration remove_beam_decay_suite(drawn("remove_beam_decay", takes_levels_off));

}  // namespace
}  // namespace lockstep::test
