// Stages that only pick values keep every integer, on every backend.

#include <gtest/gtest.h>

#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

template <class T>
Array times_plus(const Array& small, T factor, T offset) {
  Array array(small.spec().as(dtype_of<T>()));
  for (Index i = 0; i < array.size(); ++i) {
    const auto value = static_cast<T>(small.at(i));
    array.writable<T>()[i] = value == 0 ? 0 : value * factor + offset;
  }
  return array;
}

class WideIntegers : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (have_backend(GetParam())) backend_ = open_here(GetParam());
  }

  /// Picking commutes with any map that keeps the order and 0, so small values give the answer.
  template <class T>
  void expect_kept(T offset) {
    const Array small = random_array(image_spec({3, 9, 11}, DType::uint8), 1, 1, 200);
    const Array other = random_array(small.spec(), 2, 1, 200);
    for (const auto& [kind, parameters] : std::vector<std::pair<std::string, ParameterValues>>{
             {"median", {{"border", "constant"}}},
             {"median", {{"dimensions", Index{3}}}},
             {"morphology", {}},
             {"morphology", {{"op", "dilate"}, {"shape", "ball"}}},
             {"reduce", {{"op", "max"}}},
             {"scan", {{"op", "min"}}},
             {"resize", {{"interpolation", "nearest"}, {"percent", Index{300}}}},
             {"affine", {{"interpolation", "nearest"}, {"degrees", 30.0}}},
             {"arithmetic", {{"op", "min"}}},
             {"pad", {}},
             {"flip", {}},
             {"transpose", {}}}) {
      Arrays plain{{"input", small}};
      if (kind == "arithmetic") plain["other"] = other;
      Arrays large = plain;
      for (auto& [port, array] : large) array = times_plus<T>(array, 3, offset);
      EXPECT_TRUE(same_bits(
          run_stage(*backend_, kind, large, parameters).outputs[0],
          times_plus<T>(run_stage(*backend_, kind, plain, parameters).outputs[0], 3, offset)))
          << kind << " of " << name_of(dtype_of<T>());
    }
  }

  std::unique_ptr<Backend> backend_;
};

TEST_P(WideIntegers, ArePickedExactly) {
  expect_kept<std::int32_t>(1 << 30);
  expect_kept<std::uint32_t>(3U << 30U);
  expect_kept<std::int64_t>(std::int64_t{1} << 40);
  expect_kept<std::int64_t>(std::int64_t{1} << 62);
  expect_kept<std::uint64_t>(std::uint64_t{3} << 62U);
}

TEST_P(WideIntegers, AreComparedExactly) {
  constexpr double big = 0x1p30;
  const Array input = array_of({1, 3}, {big + 1, big + 9, big + 2}, DType::int32);
  const auto result = [&](const std::string& kind, const ParameterValues& parameters) {
    return values_of(apply_stage(*backend_, kind, input, parameters));
  };
  EXPECT_EQ(result("threshold", {{"level", big + 1}}), (Numbers{0, 1, 1}));
  EXPECT_EQ(result("remove_outliers", {{"threshold", 5.0}}), (Numbers{big + 1, big + 2, big + 2}));
  EXPECT_EQ(result("top_hat", {{"size", Index{3}}}), (Numbers{0, 7, 0}));
  EXPECT_EQ(result("circular_mask", {{"value", 0.5}}), (Numbers{0.5, big + 9, 0.5}));
  EXPECT_EQ(result("arithmetic", {{"op", "max"}, {"value", big + 1.5}}),
            (Numbers{big + 1.5, big + 9, big + 2}));
  EXPECT_THROW(apply_stage(*backend_, "top_hat", times_plus<std::int64_t>(input, 1 << 30, 1)),
               InputError);
}

TEST_P(WideIntegers, AreCastExactlyOrHeldToTheRange) {
  const Array negative = times_plus<std::int64_t>(array_of({2}, {-1, 1}), std::int64_t{1} << 62, 1);
  const Array huge = times_plus<std::uint64_t>(array_of({2}, {3, 1}), std::uint64_t{1} << 62U, 1);
  const auto cast = [&](const Array& array, const char* type) {
    return apply_stage(*backend_, "cast", array, {{"type", type}});
  };
  EXPECT_TRUE(same_bits(cast(negative, "int64"), negative));
  EXPECT_TRUE(
      same_bits(cast(negative, "uint64"),
                times_plus<std::uint64_t>(array_of({2}, {0, 1}), std::uint64_t{1} << 62U, 1)));
  const Array held = cast(huge, "int64");
  EXPECT_EQ(held.values<std::int64_t>()[0], std::numeric_limits<std::int64_t>::max());
  EXPECT_EQ(held.values<std::int64_t>()[1], negative.values<std::int64_t>()[1]);
}

INSTANTIATE_TEST_SUITE_P(, WideIntegers, testing::Values("cpu", "cpu64", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lockstep::test
