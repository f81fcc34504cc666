#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void fills_what_is_enclosed(Backend& backend) {
  EXPECT_THAT(applied(backend, "fill_holes",
                      array_of({3, 6}, {0, 7, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 0, 0, 0})),
              near({0, 1, 0, 0, 1, 0, 1, 1, 1, 1, 0, 1, 0, 1, 0, 0, 0, 0}, 0));
}

const Registration fill_holes_suite(drawn("fill_holes", fills_what_is_enclosed));

}  // namespace
}  // namespace lockstep::test
