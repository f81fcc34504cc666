#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void opened_and_closed(Backend& backend) {
  const Array line = array_of({1, 8}, {0, 5, 0, 0, 2, 3, 2, 0});
  EXPECT_THAT(applied(backend, "morphology", line), ElementsAre(0, 0, 0, 0, 2, 2, 2, 0));
  EXPECT_THAT(applied(backend, "morphology", line, {{"op", "dilate"}}),
              ElementsAre(5, 5, 5, 2, 3, 3, 3, 2));
  // These windows are wider and taller than their image.
  const Array small = array_of({2, 3}, {1, 5, 6, 7, 8, 9});
  ParameterValues erode{{"op", "erode"}, {"size", Index{5}}, {"shape", "ball"}};
  EXPECT_THAT(applied(backend, "morphology", small, erode), ElementsAre(1, 1, 1, 1, 1, 5));
  erode["size"] = Index{21};
  EXPECT_THAT(applied(backend, "morphology", small, erode), ElementsAre(1, 1, 1, 1, 1, 1));
  erode["border"] = "constant";
  EXPECT_THAT(applied(backend, "morphology", small, erode), ElementsAre(0, 0, 0, 0, 0, 0));
}

const Registration morphology_suite(drawn("morphology", opened_and_closed));

}  // namespace
}  // namespace lockstep::test
