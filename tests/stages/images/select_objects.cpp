#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void drops_by_size_and_border(Backend& backend) {
  const Array labels = array_of(
      {3, 7}, {9, 9, 0, 0, 0, 0, 0, 0, 2, 5, 5, 7, 7, 0, 0, 0, 0, 0, 0, 7, 0}, DType::int32);
  EXPECT_THAT(
      applied(backend, "select_objects", labels, {{"min_size", Index{2}}, {"max_size", Index{2}}}),
      near({2, 2, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 0));
  EXPECT_THAT(applied(backend, "select_objects", labels, {{"border", "drop"}}),
              near({0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 0));
}

const Registration select_objects_suite(drawn("select_objects", drops_by_size_and_border));

}  // namespace
}  // namespace lockstep::test
