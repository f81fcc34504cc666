#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> reduce_cases() {
  std::vector<Case> cases = line_cases();
  cases.push_back({"a mean", one({3, 4099}), {{"op", "mean"}}});
  cases.push_back({"three levels", one({4201, 2}), {{"op", "mean"}, {"axis", "0"}}});
  return cases;
}

void reduce_by_hand(Backend& backend) {
  const auto reduced = [&](const char* op, const char* axis) {
    return values_of(apply_stage(backend, "reduce", two_by_three, {{"op", op}, {"axis", axis}}));
  };
  EXPECT_THAT(reduced("sum", "x"), ElementsAre(6, 15));
  EXPECT_THAT(reduced("mean", "y"), ElementsAre(2.5, 3.5, 4.5));
  EXPECT_THAT(reduced("min", "-1"), ElementsAre(1, 4));
  EXPECT_THAT(reduced("max", "all"), ElementsAre(6));
}

const Registration reduce_suite({"reduce", reduce_cases, {{"by hand", reduce_by_hand}}});

}  // namespace
}  // namespace lockstep::test
