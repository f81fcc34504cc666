// Crosses every stage's cases and known answers with every backend.

#include <algorithm>

#include <omp.h>

#include "core/array/piece.hpp"
#include "core/execute/slab.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/run_call.hpp"
#include "tests/stages/beams.hpp"

namespace lockstep::test {
namespace {

const std::vector<Suite>& suites() {
  static const std::vector<Suite> all = [] {
    std::vector<Suite> list;
    for (const auto family :
         {preparation_suites, reconstruction_suites, scan_preparation_suites,
          scan_correction_suites, projection_suites, image_suites, segmentation_suites,
          filter_suites, restoration_suites, matrix_suites, mri_suites, primitive_suites}) {
      for (Suite& suite : family()) list.push_back(std::move(suite));
    }
    return list;
  }();
  return all;
}

TEST(Stages, EachHasCasesAndAKnownAnswer) {
  for (const StageDeclaration& stage : stage_catalog()) {
    const Suite* suite = find_named(suites(), stage.name);
    ASSERT_NE(suite, nullptr) << stage.name;
    EXPECT_FALSE(suite->cases().empty()) << stage.name;
    EXPECT_FALSE(suite->answers.empty()) << stage.name;
  }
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
  static const Suite& suite() { return *find_named(suites(), kind()); }

  HostResult run(const Case& example) {
    return run_stage(*backend_, kind(), example.inputs, example.parameters);
  }

  std::unique_ptr<Backend> backend_;
};

class Agreement : public EachStage {};

TEST_P(Agreement, WithTheReference) {
  for (const Case& example : suite().cases()) {
    const Report report =
        compare_here(plan_of_one_stage(kind(), example.inputs, example.parameters), backend_name());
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

TEST_P(EachStage, RepeatsItsBitsOnAnyNumberOfThreads) {
  const int threads = omp_get_max_threads();
  for (const Case& example : suite().cases()) {
    omp_set_num_threads(1);
    const HostResult first = run(example);
    omp_set_num_threads(3);
    const HostResult second = run(example);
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
        EXPECT_TRUE(same_bits(run_on_slab(*backend_, stage, example, box), crop(whole, box)))
            << example.label << ", along " << split.input_axis << " from " << range.from;
      }
    }
  }
}

TEST_P(EachStage, StopsWhenCancelled) {
  const Case example = suite().cases().front();
  const StageDeclaration& stage = find_stage(kind());
  const Call call = make_call(stage, specs_of(example.inputs),
                              stage.with_defaults({example.parameters}), Precision::float32);
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(run_on(*backend_, call, example.inputs, {stop.get_token(), {}}), Cancelled);
}

class WrongBackend : public testing::TestWithParam<std::string> {};

TEST_P(WrongBackend, IsCaught) {
  const Case example = find_named(suites(), GetParam())->cases().front();
  const Plan plan = plan_of_one_stage(GetParam(), example.inputs, example.parameters);
  // Small integers have no digits to lose, and no NaN.
  const bool whole = is_integer(plan.specs.at(plan.steps[0].outputs[0]).dtype);
  for (const std::string& fault : whole ? Names{":element"} : Names{":element", ":half", ":nan"}) {
    EXPECT_EQ(compare_here(plan, "reordered:" + GetParam() + fault).verdict(), Verdict::diverged)
        << fault;
  }
}

auto on(const Names& backends) {
  return testing::Combine(testing::ValuesIn(backends), testing::ValuesIn(names_of(suites())));
}

std::string name_of_pair(const testing::TestParamInfo<EachStage::ParamType>& info) {
  return test_name(std::get<0>(info.param) + "_" + std::get<1>(info.param));
}

INSTANTIATE_TEST_SUITE_P(, EachStage, on({"cpu", "cpu64", "cuda"}), name_of_pair);
INSTANTIATE_TEST_SUITE_P(, Agreement, on({"reordered", "cpu64", "cuda", "cuda-jit"}), name_of_pair);
INSTANTIATE_TEST_SUITE_P(, WrongBackend, testing::ValuesIn(names_of(suites())),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lockstep::test
