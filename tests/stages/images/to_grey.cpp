#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void averages_colours(Backend& backend) {
  const Array picture({.axes = {{"sample", 4}, {"y", 1}, {"x", 2}}},
                      array_of({8}, {1, 2, 3, 4, 8, 9, 255, 255}).memory());
  EXPECT_THAT(applied(backend, "to_grey", picture), near({4, 5}, 0));
  EXPECT_THAT(applied(backend, "to_grey", picture, {{"channel", Index{1}}}), near({3, 4}, 0));
}

const Registration to_grey_suite(drawn("to_grey", averages_colours));

}  // namespace
}  // namespace lockstep::test
