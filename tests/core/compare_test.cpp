#include "core/api/inputs/inputs.hpp"
#include "core/execute/run.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Compare : public testing::Test {
 protected:
  Plan plan(const Names& settings = {}, const std::vector<Wire>& targets = {}) {
    return make_plan(
        with_overrides(read_pipeline(ct_parallel), {.inputs = inputs_, .settings = settings}),
        io::open_inputs, targets);
  }

  Folder folder_;
  Names inputs_ = save_small_scan(folder_);
};

TEST_F(Compare, ShowsDriftWithoutBlamingLaterStages) {
  const Report report = compare_here(plan(), "reordered:minus_log:half");
  EXPECT_THAT(stages_blamed(report), ElementsAre("minus_log"));
  EXPECT_LT(report.stages[1].drift, 1e-6);
  EXPECT_GT(report.stages.back().drift, 1e-4);
  EXPECT_LT(report.stages.back().judgement.relative_l2, 1e-5);
}

TEST_F(Compare, SparedDriftBeginsAtADivergence) {
  const Plan planned = plan();
  const Observer observer;
  const Report report =
      Comparer(planned, {.backend = "reordered:minus_log:half", .open = open_here}, observer,
               Drift::after_a_divergence)
          .run({});
  EXPECT_TRUE(std::isnan(report.stages[1].drift));
  EXPECT_GT(report.stages.back().drift, 1e-4);
}

TEST_F(Compare, JudgesTheVeryResultThatRunGives) {
  std::vector<Array> last;
  compare_plan(plan(), {.backend = "cpu", .open = open_here}, {},
               [&](const StageTrial& trial) { last = trial.tested; });
  EXPECT_TRUE(same_bits(last.at(0), run_plan(plan({}, {Wire{}}), *open_here("cpu")).at(0)));
}

TEST_F(Compare, ATolerancePassesADefectAndIsReported) {
  const Report report =
      compare_here(plan({"recon.tolerance=0.02"}), "reordered:backproject:element");
  EXPECT_EQ(report.exit_status(), ExitStatus::done);
  EXPECT_EQ(report.stages.back().judgement.basis, "tolerance");
  EXPECT_THAT(report_text(report), HasSubstr("recon was judged by the tolerance"));
  EXPECT_EQ(
      compare_here(plan({"recon.tolerance=0.005"}), "reordered:backproject:element").verdict(),
      Verdict::diverged);
}

TEST_F(Compare, AnyBackendServesAsTheReference) {
  EXPECT_EQ(compare_here(plan(), "cpu", "cpu").verdict(), Verdict::identical);
  EXPECT_EQ(compare_here(plan(), "cpu64", "cpu64").verdict(), Verdict::identical);
  EXPECT_EQ(compare_here(plan(), "cpu", "reordered").verdict(), Verdict::rounding);
  EXPECT_EQ(compare_here(plan(), "cpu64", "reordered").verdict(), Verdict::rounding);
  EXPECT_THAT(stages_blamed(compare_here(plan(), "cpu", "reordered:fbp_filter:half")),
              ElementsAre("fbp_filter"));
}

TEST_F(Compare, AStageFedANanParameterIsNotJudged) {
  const Report report = compare_here(plan(), "reordered:find_axis:nan");
  EXPECT_EQ(headline(report), "First divergence: center");
  EXPECT_EQ(report.stages.back().judgement.verdict, Verdict::inconclusive);
  EXPECT_THAT(explain(report.stages.at(6)), HasSubstr("came from center.center"));
}

TEST_F(Compare, AFailingReferenceIsNamed) {
  const Report report = compare_here(plan(), "cpu", "reordered:minus_log:error");
  EXPECT_THAT(stages_blamed(report), ElementsAre("minus_log"));
  EXPECT_THAT(explain(report.stages[2]), HasSubstr("On the reference, planted error"));
}

TEST(CompareFloat64, HasLimitsOfDoublePrecision) {
  const Array image = random_array(image_spec({17, 19}, DType::float64), 1);
  const Report healthy = compare_plan(plan_of_one_stage("gaussian", {{"input", image}}),
                                      {.backend = "reordered", .open = open_here});
  EXPECT_EQ(healthy.verdict(), Verdict::rounding);
  const Judgement& judgement = healthy.stages[0].judgement;
  EXPECT_LT(judgement.worst.value_or(WorstElement{.limit = 1}).limit, 1e-13);
}

TEST(CompareIllConditioned, IsInconclusiveOnlyIfTheSidesDiffer) {
  // A flat barely above the dark: the last bit of either moves the result by over 1%.
  const auto frame = [](double level) {
    return random_array(image_spec({9, 9}), 1, level, level + 0.01);
  };
  const Plan plan = plan_of_one_stage(
      "flat_field", {{"input", frame(1000.04)}, {"flats", frame(1000.05)}, {"darks", frame(1000)}});
  EXPECT_EQ(compare_here(plan, "reordered").verdict(), Verdict::rounding);
  const Report report = compare_here(plan, "reordered:flat_field:element");
  EXPECT_EQ(report.verdict(), Verdict::inconclusive);
  EXPECT_EQ(report.exit_status(), ExitStatus::unable);
}

}  // namespace
}  // namespace lockstep::test
