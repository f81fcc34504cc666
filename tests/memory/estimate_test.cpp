// `--memory` rests on an estimate of what each stage takes. Here it is held to the measured peak.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <omp.h>

#include "core/execute/job.hpp"
#include "core/execute/run.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/example.hpp"
#include "tests/memory/meter.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using selftest::StageExample;

/// What a stage's descriptions and a thread's small tables take, which the programs' allowance
/// covers.
constexpr Index fixed_bytes = 100'000;
constexpr Index bytes_per_thread = 30'000;

Array noise(const std::vector<Axis>& axes, DType type = DType::float32) {
  return random_array({type, axes, {}}, 1, 1, 100);
}
Array noise(const Shape& shape, DType type = DType::float32) {
  return noise(unnamed_axes(shape), type);
}

Array scan(Index views, Index rows, Index columns, const std::string& beam = "") {
  ArraySpec spec = scan_spec(even_angles(views, 360), rows, columns);
  spec.axes[1].spacing = spec.axes[2].spacing = 1;
  spec.attributes.set(attribute::geometry, beam);
  spec.attributes.set(attribute::source_distance, 1e4);
  spec.attributes.set(attribute::detector_distance, 1e4);
  return random_array(spec, 1);
}

/// Small inputs whose parameters or shape make the work large.
std::vector<StageExample> hard_examples(const StageDeclaration& stage) {
  std::vector<StageExample> all;
  const auto add = [&](const Names& kinds, const Arrays& inputs,
                       const ParameterValues& parameters = {}) {
    if (std::ranges::count(kinds, stage.name) > 0) all.push_back({inputs, parameters});
  };
  const auto whole = [](Index number) { return ParameterValue(number); };
  const Array image = noise({40, 50});
  const Array volume = noise({6, 20, 24});
  const ParameterValues::value_type in_3d{"dimensions", whole(3)};
  add({"wiener", "richardson_lucy"}, {{"input", volume}}, {{"sigma", 6.0}});
  add({"wiener", "richardson_lucy"}, {{"input", image}}, {{"sigma", 40.0}});
  add({"wiener", "richardson_lucy"}, {{"input", volume}, {"psf", noise({41, 43, 45})}},
      {{"border", "periodic"}});
  add({"richardson_lucy"}, {{"input", noise({30, 60, 60})}},
      {{"sigma", 1.5}, {"acceleration", "biggs"}, {"tv", 0.002}});
  add({"gaussian", "unsharp"}, {{"input", image}}, {{"sigma", 200.0}});
  add({"gaussian", "unsharp"}, {{"input", noise({40, 30, 200})}}, {{"sigma", 30.0}, in_3d});
  add({"median", "remove_outliers"}, {{"input", noise({2, 3, 20})}}, {{"size", whole(15)}, in_3d});
  add({"morphology", "top_hat"}, {{"input", noise({2, 8, 24})}}, {{"size", whole(101)}, in_3d});
  add({"morphology", "top_hat"}, {{"input", noise({70, 500})}}, {{"size", whole(501)}});
  add({"bilateral"}, {{"input", noise({1, 2, 8})}}, {{"sigma", 20.0}, in_3d});
  add({"nonlocal_means"}, {{"input", noise({2, 16, 100})}},
      {{"patch", whole(15)}, {"window", whole(5)}, in_3d});
  add({"gradient_magnitude", "median", "tv_denoise", "bandpass", "label"},
      {{"input", noise({3, 3, 20011})}}, {in_3d});
  add({"fft2", "centred_fft", "flip", "complex_part", "reduce", "estimate_noise", "gaussian"},
      {{"input", noise({3, 20011})}});
  add({"median", "morphology", "top_hat", "threshold"},
      {{"input", noise({300, 400}, DType::int32)}});
  add({"median", "morphology"},
      {{"input", random_array(image_spec({300, 400}, DType::int64), 1, 0, 1e18)}});
  add({"histogram"}, {{"input", noise({3000, 1500}, DType::uint8)}}, {{"bins", whole(200000)}});
  add({"otsu", "equalize"}, {{"input", image}}, {{"bins", whole(65536)}});
  add({"regions"}, {{"input", image}, {"labels", noise({40, 50}, DType::int32)}}, {{"count", 1e5}});
  add({"convolve", "fft_convolve"}, {{"input", image}, {"weights", noise({201, 203})}});
  add({"metrics"}, {{"input", noise({300, 400})}, {"truth", noise({300, 400})}});
  add({"find_drift"}, {{"input", noise({{"t", 2}, {"y", 200}, {"x", 301}})}});
  add({"backproject", "fourier_backproject"}, {{"input", scan(8, 1, 300)}});
  add({"backproject", "fourier_backproject"}, {{"input", scan(300, 9, 40)}}, {{"size", whole(8)}});
  add({"fourier_backproject", "sirt", "ct_cgls", "sart", "osem", "ct_tv"},
      {{"input", scan(6, 1, 20)}}, {{"size", whole(300)}});
  add({"fdk_backproject"}, {{"input", scan(60, 40, 50, "cone")}}, {{"size", whole(8)}});
  add({"fdk_filter"}, {{"input", scan(100, 2, 500, "fan")}});
  add({"fbp_filter", "find_center", "remove_stripes", "remove_rings", "remove_large_stripes",
       "stitch_360", "paganin"},
      {{"input", scan(400, 1, 301)}},
      stage.name == "paganin"
          ? ParameterValues{{"energy", 20.0}, {"distance", 50.0}, {"pixel", 0.01}}
          : ParameterValues{});
  add({"paganin"}, {{"input", scan(2, 200, 301)}},
      {{"energy", 20.0}, {"distance", 50.0}, {"pixel", 0.01}});
  add({"svd", "svt", "robust_pca"}, {{"input", noise({150, 160})}});
  add({"svd", "svt", "robust_pca"}, {{"input", noise({4000, 12}, DType::float64)}});
  add({"coil_maps"}, {{"input", noise({{"coil", 8}, {"y", 24}, {"x", 24}}, DType::complex64)}});
  add({"coil_maps"}, {{"input", noise({{"coil", 16}, {"y", 70}, {"x", 70}}, DType::complex64)}},
      {{"kernel", whole(2)}});
  add({"sense", "compressed_sensing"},
      {{"input", noise({{"coil", 1}, {"z", 20}, {"y", 40}, {"x", 40}}, DType::complex64)}});
  add({"sense", "compressed_sensing", "low_rank_sparse"},
      {{"input", noise({{"t", 6}, {"coil", 1}, {"y", 70}, {"x", 70}}, DType::complex64)}});
  for (StageExample& example : all) {
    if (stage.solver) example.parameters["iterations"] = Index{2};
  }
  return all;
}

class Estimate : public testing::TestWithParam<std::string> {};

TEST_P(Estimate, CoversThePeakOfTheStage) {
  const StageDeclaration& stage = find_stage(GetParam());
  std::vector<StageExample> examples = hard_examples(stage);
  for (Index number = 0; number < 8; ++number) {
    selftest::Draw draw(11, number);
    draw.large = number == 0;
    examples.push_back(selftest::draw_example(stage.name, draw));
  }
  const auto backend = open_here("cpu");
  for (const StageExample& example : examples) {
    const Index threads = &example == &examples.back() ? 1 : 4;
    omp_set_num_threads(static_cast<int>(threads));
    const execute::Job job(plan_of_one_stage(stage.name, example.inputs, example.parameters),
                           Precision::float32);
    const Index estimate = estimate_memory(job, whole_slab_plan(job)).on_cpu;
    Index measured = peak_bytes([&] { run_plan(job.plan, *backend); });
    for (const std::string& key : job.plan.used_sources())
      measured += job.plan.specs.at(key).bytes();
    const std::string what = describe(example, selftest::Draw(0, 0));

    EXPECT_LE(measured, estimate + fixed_bytes + threads * bytes_per_thread) << what;
    // An estimate that is far too high refuses jobs that would fit.
    EXPECT_LE(estimate, 8 * (measured + fixed_bytes)) << what;
  }
}

INSTANTIATE_TEST_SUITE_P(, Estimate, testing::ValuesIn(names_of(stage_catalog())),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lockstep::test
