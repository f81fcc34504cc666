#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> transpose_cases() {
  return {{"several tiles", one({2, 67, 43}), {}},
          {"bytes", one({33, 65}, DType::uint8), {}},
          {"16 bits, the last axis kept", one({5, 7, 37}, DType::int16), {{"axes", "y, z, x"}}},
          {"four axes of float64", one({3, 5, 2, 35}, DType::float64), {{"axes", "3,1,0,-2"}}},
          {"complex128", one({9, 34}, DType::complex128), {}},
          {"a single row", one({1, 50}), {}},
          {"one element", one({1, 1}), {}}};
}

void transpose_by_hand(Backend& backend) {
  const Array result = apply_stage(backend, "transpose", two_by_three);
  EXPECT_THAT(values_of(result), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_EQ(describe(result.spec()), "float32 (x 3, y 2)");
}

const Registration transpose_suite({"transpose",
                                    transpose_cases,
                                    {{"by hand", transpose_by_hand}}});

}  // namespace
}  // namespace lockstep::test
