#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> matmul_cases() {
  return {{"several tiles", two("right", {67, 53}, {53, 131}), {}},
          {"float64", two("right", {17, 35}, {35, 259}, DType::float64), {}},
          {"a stack by one matrix", two("right", {3, 5, 7}, {7, 2}), {}},
          {"two stacks", two("right", {3, 5, 7}, {3, 7, 11}), {}},
          {"a matrix by a vector", two("right", {101, 19}, {19}), {}},
          {"a dot product", two("right", {1009}, {1009}), {}},
          {"one element", two("right", {1, 1}, {1, 1}), {}}};
}

void matmul_by_hand(Backend& backend) {
  const Arrays inputs{{"input", two_by_three}, {"right", array_of({3, 2}, {7, 8, 9, 10, 11, 12})}};
  EXPECT_THAT(values_of(run_stage(backend, "matmul", inputs).outputs[0]),
              ElementsAre(58, 64, 139, 154));
}

const Registration matmul_suite({"matmul", matmul_cases, {{"by hand", matmul_by_hand}}});

}  // namespace
}  // namespace lockstep::test
