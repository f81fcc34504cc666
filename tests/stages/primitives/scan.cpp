#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> scan_cases() {
  std::vector<Case> cases = line_cases();
  cases.push_back({"exclusive rows", one({2, 2053}), {{"mode", "exclusive"}}});
  cases.push_back({"exclusive maxima of columns",
                   one({67, 5}),
                   {{"mode", "exclusive"}, {"op", "max"}, {"axis", "0"}}});
  return cases;
}

void scan_by_hand(Backend& backend) {
  EXPECT_THAT(values_of(apply_stage(backend, "scan", two_by_three)),
              ElementsAre(1, 3, 6, 4, 9, 15));
  EXPECT_THAT(values_of(apply_stage(backend, "scan", two_by_three,
                                    {{"mode", "exclusive"}, {"axis", "all"}})),
              ElementsAre(0, 1, 3, 6, 10, 15));
  EXPECT_THAT(
      values_of(apply_stage(backend, "scan", two_by_three, {{"mode", "exclusive"}, {"op", "min"}})),
      ElementsAre(inf, 1, 1, inf, 4, 4));
}

const Registration scan_suite({"scan", scan_cases, {{"by hand", scan_by_hand}}});

}  // namespace
}  // namespace lockstep::test
