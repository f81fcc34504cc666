#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> arithmetic_cases() {
  std::vector<Case> cases;
  for (const char* op : {"multiply", "add", "subtract", "divide"}) {
    cases.push_back({op, two("other", {7, 43}, {7, 43}), {{"op", op}}});
    cases.push_back({op, two("other", {3, 29}, {29}, DType::complex64), {{"op", op}}});
    cases.push_back({op, one({31}, DType::complex128), {{"op", op}, {"value", 0.3}}});
    cases.push_back({op, one({31}, DType::int16), {{"op", op}, {"value", -1e7}}});
  }
  cases.push_back({"real by complex",
                   {{"input", noise({5, 9})}, {"other", noise({9}, DType::complex64)}},
                   {{"op", "multiply"}}});
  cases.push_back({"min", odd_values(), {{"op", "min"}, {"value", 0.0}}});
  cases.push_back({"max", two("other", {2, 9}, {9}, DType::float64), {{"op", "max"}}});
  return cases;
}

void arithmetic_by_hand(Backend& backend) {
  const Arrays rows{{"input", two_by_three}, {"other", array_of({3}, {2, 4, 8})}};
  EXPECT_THAT(values_of(run_stage(backend, "arithmetic", rows, {{"op", "subtract"}}).outputs[0]),
              ElementsAre(-1, -2, -5, 2, 1, -2));
  EXPECT_THAT(
      values_of(apply_stage(backend, "arithmetic", two_by_three, {{"op", "min"}, {"value", 2.5}})),
      ElementsAre(1, 2, 2.5, 2.5, 2.5, 2.5));
  const Arrays pair{{"input", array_of({1}, {1, 2}, DType::complex64)},
                    {"other", array_of({1}, {3, -4}, DType::complex64)}};
  EXPECT_THAT(values_of(run_stage(backend, "arithmetic", pair, {{"op", "multiply"}}).outputs[0]),
              ElementsAre(11, 2));
  EXPECT_THAT(values_of(run_stage(backend, "arithmetic", pair, {{"op", "divide"}}).outputs[0]),
              near({-0.2, 0.4}, 1e-7));
}

const Registration arithmetic_suite({"arithmetic",
                                     arithmetic_cases,
                                     {{"by hand", arithmetic_by_hand}}});

}  // namespace
}  // namespace lockstep::test
