// What the stages rely on of Thrust's algorithms: NaN, ties and stability.

#include <cmath>

#include "gpu/array/algorithms.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::gpu {
namespace {

class AlgorithmOnCuda : public testing::Test {
 protected:
  void SetUp() override { std::ignore = test::have_backend("cuda"); }
};

TEST_F(AlgorithmOnCuda, ReductionsPassOverNan) {
  std::vector<float> values(100'003, 0.5F);
  values.front() = values.back() = NAN;
  values[7] = -INFINITY;
  values[90'001] = -2;
  values[50'000] = values[80'000] = 3;
  const DeviceBuffer on_device(values);
  const Index count = std::ssize(values);
  EXPECT_THAT(finite_extremes(on_device.data(), count), testing::FieldsAre(-2, 3));
  EXPECT_EQ(greatest_value(on_device.data(), count), 3);
  EXPECT_EQ(greatest_magnitude(on_device.data(), count, 1), HUGE_VAL);
  EXPECT_EQ(count_nan(on_device.data(), count), 2);
}

TEST_F(AlgorithmOnCuda, ReductionsOfNanAloneGiveInfinities) {
  const DeviceBuffer values(std::vector<double>(5, NAN));
  EXPECT_THAT(finite_extremes(values.data(), 5), testing::FieldsAre(HUGE_VAL, -HUGE_VAL));
  EXPECT_EQ(greatest_value(values.data(), 5), -HUGE_VAL);
}

}  // namespace
}  // namespace lockstep::gpu
