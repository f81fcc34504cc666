// Sizes at which the GPU stages work in several batches, and memory runs out.

#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

class LargeOnCuda : public testing::Test {
 protected:
  void SetUp() override { std::ignore = have_backend("cuda"); }

  static void expect_agreement(const std::string& kind, const ArraySpec& scan,
                               const ParameterValues& parameters) {
    const Report report = compare_here(
        plan_of_one_stage(kind, {{"input", random_array(scan, 1)}}, parameters), "cuda");
    EXPECT_EQ(report.exit_status(), ExitStatus::done) << report_text(report);
  }
};

TEST_F(LargeOnCuda, StripesInSeveralSlabs) {
  expect_agreement("remove_stripes", scan_spec(even_angles(701), 97, 1009), {});
}

TEST_F(LargeOnCuda, FilterInSeveralBatches) {
  expect_agreement("fbp_filter", scan_spec(even_angles(401), 7, 2039), {{"window", "hann"}});
}

TEST_F(LargeOnCuda, BackProjectionInSeveralLaunches) {
  // A narrow detector is mostly padding once packed, so this passes the limit on scratch memory.
  expect_agreement("backproject", scan_spec(even_angles(4099), 709, 7), {{"size", Index{5}}});
}

TEST_F(LargeOnCuda, RunsOutOfMemoryAndCarriesOn) {
  const auto backend = open_here("cuda");
  const Array scan = random_array(scan_spec({0}, 512, 3), 1);
  EXPECT_THAT(refusal<OutOfMemory>(
                  [&] { apply_stage(*backend, "backproject", scan, {{"size", Index{65536}}}); }),
              testing::HasSubstr("out of GPU memory"));
  EXPECT_FLOAT_EQ(apply_stage(*backend, "backproject", scan).at(1), scan.at(1));
}

}  // namespace
}  // namespace lockstep::test
