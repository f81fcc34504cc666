// Crosses every stage's cases and known answers with every backend.

#include <algorithm>

#include <omp.h>

#include "core/array/piece.hpp"
#include "core/execute/slab.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/manual.hpp"
#include "core/stages/run_call.hpp"
#include "tests/stages/suites.hpp"
#include "tests/support/reordered.hpp"

namespace lockstep::test {
namespace {

TEST(Stages, EachHasCasesAndAKnownAnswer) {
  for (const StageDeclaration& stage : stage_catalog()) {
    SCOPED_TRACE(stage.name);
    ASSERT_NE(stage.example, nullptr);
    ASSERT_NO_THROW(suite_of(stage.name));
    EXPECT_FALSE(suite_of(stage.name).cases().empty());
    EXPECT_FALSE(suite_of(stage.name).answers.empty());
  }
}

TEST(Stages, HelpCitesThePublishedMethod) {
  EXPECT_THAT(stage_help("remove_stripes"), testing::HasSubstr("Sources:\n- Vo, Atwood and"));
  EXPECT_THAT(stage_help("flip"), testing::Not(testing::HasSubstr("Sources:")));
}

TEST(Stages, DefaultsAreValid) {
  for (const StageDeclaration& stage : stage_catalog()) {
    for (const ParameterDeclaration& parameter : stage.parameters) {
      EXPECT_NE(parameter.default_value.has_value(), !parameter.automatic.empty())
          << parameter.name;
      if (!parameter.default_value) continue;
      EXPECT_NO_THROW(parameter.check(*parameter.default_value));
    }
  }
}

class EachStage : public testing::TestWithParam<std::tuple<std::string, std::string>> {
 protected:
  void SetUp() override {
    if (have_backend(backend_name())) backend_ = open_here(backend_name());
  }

  static const std::string& backend_name() { return std::get<0>(GetParam()); }
  static const std::string& kind() { return std::get<1>(GetParam()); }
  static const Suite& suite() { return suite_of(kind()); }

  HostResult run(const Case& example) {
    return run_stage(*backend_, kind(), example.inputs, example.parameters);
  }

  [[nodiscard]] Call call_of(const Case& example) const {
    const StageDeclaration& stage = find_stage(kind());
    return make_call(
        stage, specs_of(example.inputs), stage.with_defaults({example.parameters}),
        working_precision(stage, example.inputs.at("input").spec(), backend_->info().precision));
  }

  std::unique_ptr<Backend> backend_;
};

class Agreement : public EachStage {};

TEST_P(Agreement, WithTheReference) {
  for (const Case& example : suite().cases()) {
    const Plan plan = plan_of_one_stage(kind(), example.inputs, example.parameters);
    if (backend_name() == "reordered" &&
        !has_own_code(kind(), plan.steps.back().parameters, example.inputs.at("input")))
      continue;
    const Report report = compare_here(plan, backend_name());
    EXPECT_EQ(report.exit_status(), ExitStatus::done) << example.label << '\n'
                                                      << report_text(report);
  }
}

TEST_P(EachStage, GivesTheKnownAnswers) {
  for (const KnownAnswer& answer : suite().answers) {
    SCOPED_TRACE(answer.label);
    answer.check(*backend_);
  }
}

/// The second run is on poisoned memory, so an output that is not all written differs too.
TEST_P(EachStage, RepeatsItsBitsOnAnyNumberOfThreads) {
  const int threads = omp_get_max_threads();
  for (const Case& example : suite().cases()) {
    omp_set_num_threads(1);
    const HostResult first = run(example);
    omp_set_num_threads(3);
    Call call = call_of(example);
    call.checks = Checks::for_run(0);
    const HostResult second = run_on(*backend_, call, example.inputs, {});
    EXPECT_TRUE(second.faults.empty()) << example.label;
    EXPECT_TRUE(std::ranges::equal(first.outputs, second.outputs, same_bits)) << example.label;
    EXPECT_EQ(first.counts, second.counts) << example.label;
  }
  omp_set_num_threads(threads);
}

TEST_P(EachStage, CountsWhatTheReferenceCounts) {
  const auto reference = open_here("cpu64");
  const StageDeclaration& stage = find_stage(kind());
  for (const Case& example : suite().cases()) {
    const Counts counts = run(example).counts;
    EXPECT_EQ(counts.size(), stage.counters.size());
    if (backend_name() == "cpu64") continue;  // It is the reference.
    EXPECT_EQ(counts, run_stage(*reference, kind(), example.inputs, example.parameters).counts)
        << example.label;
  }
}

/// Runs the stage on as little as gives a box of its output, and returns that box.
Array run_on_slab(Backend& backend, const StageDeclaration& stage, const Case& example,
                  const Box& wanted) {
  const ArraySpec& whole = example.inputs.at("input").spec();
  const Parameters parameters = stage.with_defaults({example.parameters});
  const Slab slab = slab_for(stage, specs_of(example.inputs), parameters, wanted);
  EXPECT_EQ(slab.valid, wanted);
  Arrays inputs = example.inputs;
  for (auto& [port, array] : inputs) array = crop(array, slab.inputs.at(port));
  Call call = make_call(stage, specs_of(inputs), parameters,
                        working_precision(stage, whole, backend.info().precision));
  slab.place(call);
  return Piece{run_on(backend, call, inputs, {}).outputs.front(), {}, slab.made}.cut(wanted);
}

TEST_P(EachStage, GivesTheSameBitsOnASlabAlongEachDeclaredSplit) {
  const StageDeclaration& stage = find_stage(kind());
  for (const Case& example : suite().cases()) {
    const Array whole = run(example).outputs.front();
    for (const Split& split :
         stage.derive(specs_of(example.inputs), stage.with_defaults({example.parameters})).splits) {
      const int axis = whole.spec().find_axis(split.output_axis).value_or(-1);
      const Index size = whole.spec().extent(axis);
      for (const Range range : {Range{size / 3, 2 * size / 3}, Range{size - 1, size}}) {
        if (range.size() == 0) continue;
        Box box = whole_box(whole.spec());
        box[axis] = range;
        const Array slab = run_on_slab(*backend_, stage, example, box);
        // InParts holds such a GPU's slabs to rounding.
        if (split.reorders && backend_name() == "cuda") continue;
        EXPECT_TRUE(same_bits(slab, crop(whole, box)))
            << example.label << ", along " << split.input_axis << " from " << range.from;
      }
    }
  }
}

TEST_P(EachStage, StopsWhenCancelled) {
  const Case example = suite().cases().front();
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(run_on(*backend_, call_of(example), example.inputs, {stop.get_token(), {}}),
               Cancelled);
}

class WrongBackend : public testing::TestWithParam<std::string> {};

TEST_P(WrongBackend, IsCaught) {
  const Case example = suite_of(GetParam()).cases().front();
  const Plan plan = plan_of_one_stage(GetParam(), example.inputs, example.parameters);
  // Small integers have no digits to lose, and no NaN.
  const bool whole = is_integer(plan.specs.at(plan.steps[0].outputs[0]).dtype);
  for (const std::string& fault : whole ? Names{":element"} : Names{":element", ":half", ":nan"}) {
    EXPECT_EQ(compare_here(plan, "reordered:" + GetParam() + fault).verdict(), Verdict::diverged)
        << fault;
  }
}

std::vector<EachStage::ParamType> on(const Names& backends) {
  std::vector<EachStage::ParamType> pairs;
  for (const std::string& backend : backends) {
    for (const StageDeclaration& stage : stage_catalog()) pairs.emplace_back(backend, stage.name);
  }
  return pairs;
}

/// Agreement shows something only where a backend's code is not the reference's.
std::vector<EachStage::ParamType> independent_pairs() {
  std::vector pairs = on({"cuda", "cuda-jit"});
  for (const std::string& kind : reordered_kinds()) pairs.emplace_back("reordered", kind);
  return pairs;
}

std::string name_of_pair(const testing::TestParamInfo<EachStage::ParamType>& info) {
  return test_name(std::get<0>(info.param) + "_" + std::get<1>(info.param));
}

INSTANTIATE_TEST_SUITE_P(, EachStage, testing::ValuesIn(on({"cpu", "cpu64", "cuda"})),
                         name_of_pair);
INSTANTIATE_TEST_SUITE_P(, Agreement, testing::ValuesIn(independent_pairs()), name_of_pair);
INSTANTIATE_TEST_SUITE_P(, WrongBackend, testing::ValuesIn(names_of(stage_catalog())),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lockstep::test
