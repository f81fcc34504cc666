// The shipped pipelines other than CT, on simulated and on real data.

#include <cmath>
#include <numeric>

#include "core/api/inputs/inputs.hpp"
#include "core/base/random.hpp"
#include "core/execute/run.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

double error_of(const Array& result, const Array& truth) {
  return judge(result, truth, {}).relative_l2;
}

double correlation(const Array& a, const Array& b) {
  const auto count = static_cast<double>(a.size());
  const auto covariance = [&](const std::vector<double>& x, const std::vector<double>& y) {
    const auto sum = [](const std::vector<double>& values) {
      return std::accumulate(values.begin(), values.end(), 0.0);
    };
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0) - sum(x) * sum(y) / count;
  };
  const std::vector<double> x = values_of(a);
  const std::vector<double> y = values_of(b);
  return covariance(x, y) / std::sqrt(covariance(x, x) * covariance(y, y));
}

/// The CPU, or a GPU, on which each pipeline must also compare clean.
class Shipped : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (have_backend(GetParam())) backend_ = open_here(GetParam());
  }

  Array run(const std::string& name, const Names& inputs = {}, const Names& settings = {},
            const std::string& target = "") {
    const Pipeline pipeline =
        with_overrides(read_pipeline("data/pipelines/" + name + ".toml"), {inputs, settings});
    if (GetParam() != "cpu") {
      const Report report = compare_here(make_plan(pipeline, io::open_inputs), GetParam());
      EXPECT_EQ(report.exit_status(), ExitStatus::done) << report_text(report);
    }
    return run_plan(make_plan(pipeline, io::open_inputs, {{target, ""}}), *backend_, {},
                    [](const StageRun& stage) {
                      EXPECT_THAT(stage.warnings, testing::IsEmpty()) << stage.id;
                    })[0];
  }

  std::string file_of(const Array& array) {
    save(folder_ / "input.npy", array);
    return folder_ / "input.npy";
  }

  Array low_rank(Index side, Index rank) {
    const auto normal = [](const Shape& shape, std::uint64_t seed) {
      return array_from(image_spec(shape), [=](Index i) { return Random(seed).normal(i); });
    };
    return run_stage(*backend_, "matmul",
                     {{"input", normal({side, rank}, 1)}, {"right", normal({rank, side}, 2)}})
        .outputs[0];
  }

  Array zero_filled(const Array& kspace) {
    return apply_stage(*backend_, "root_sum_squares",
                       apply_stage(*backend_, "centred_fft", kspace, {{"direction", "inverse"}}));
  }

  std::unique_ptr<Backend> backend_;
  Folder folder_;
};

/// These tests are too long to be worth repeating under a sanitizer.
class AtFullSize : public Shipped {
#ifdef __SANITIZE_ADDRESS__
  void SetUp() override { GTEST_SKIP() << "the build without sanitizers runs it"; }
#endif
};

TEST_P(Shipped, DenoiseSegmentFindsTheThirtyCells) {
  const Array table = run("denoise-segment", {}, {}, "regions");
  ASSERT_EQ(table.spec().shape(), (Shape{30, 13}));
  const Array truth = load("sample:cells:truth");
  const auto covered = std::ranges::count(values_of(truth), 0.0);
  double background = static_cast<double>(truth.size());
  for (Index row = 0; row < 30; ++row) background -= table.at(13 * row + 1);
  EXPECT_NEAR(background, static_cast<double>(covered), 0.01 * static_cast<double>(truth.size()));
}

TEST_P(Shipped, DeconvolveSharpensTheBeads) {
  const Array truth = load("sample:beads:truth");
  EXPECT_LT(error_of(run("deconvolve"), truth),
            0.7 * error_of(convert(load("sample:beads"), DType::float32), truth));
}

TEST_P(AtFullSize, AcceleratedDeconvolutionCanBeJudged) {
  const Plan plan = make_plan(with_overrides(read_pipeline("data/pipelines/deconvolve.toml"),
                                             {.settings = {"deconvolve.acceleration=biggs"}}),
                              io::open_inputs);
  EXPECT_EQ(compare_here(plan, GetParam()).verdict(), Verdict::rounding);
}

TEST_P(Shipped, LeastSquaresFindsTheCurve) {
  EXPECT_LT(error_of(run("least-squares"), load("sample:system:truth")), 0.01);
}

TEST_P(Shipped, LeastSquaresReachesTheLeastResidualOfRealProblems) {
  if (!have_data()) return;
  for (const auto& [name, least] :
       {std::pair("well1850", 1.2781393464), {"illc1033", 0.7521578687}}) {
    const std::string stem = data_file("matrices/") + name;
    EXPECT_NEAR(run("least-squares", {"matrix=" + stem + ".mtx.gz", "rhs=" + stem + "_rhs1.mtx.gz"},
                    {}, "solve.misfit")
                    .at(0),
                least, 1e-9);
  }
}

TEST_P(AtFullSize, ThePlaidIsRecovered) {
  EXPECT_LT(error_of(run("robust-pca"), load("sample:corrupted:truth")), 1e-5);
  EXPECT_LT(error_of(run("matrix-completion"), load("sample:incomplete:truth")), 1e-3);
}

TEST_P(AtFullSize, RobustPcaRecoversRank25) {
  const Array truth = low_rank(500, 25);
  const Array spoilt = array_from(truth.spec(), [&](Index i) {
    return truth.at(i) + (Random(3).uniform(i) < 0.05 ? 100 * Random(4).uniform(i) - 50 : 0);
  });
  EXPECT_LT(error_of(run("robust-pca", {"matrix=" + file_of(spoilt)}), truth), 1e-5);
}

TEST_P(AtFullSize, CompletionRecoversRank10) {
  const Array truth = low_rank(1000, 10);
  const Array known = array_from(truth.spec(), [&](Index i) {
    return Random(3).uniform(i) < 0.12 ? truth.at(i) : std::nan("");
  });
  EXPECT_LT(error_of(run("matrix-completion", {"matrix=" + file_of(known)}), truth), 1e-3);
}

TEST_P(AtFullSize, TheBarsHaveTheirCorrelations) {
  if (!have_data()) return;
  const std::string stem = data_file("microscopy/bars_synthetic_");
  const Names inputs{"image=" + stem + "data.tif", "psf=" + stem + "kernel.tif"};
  const Array truth = load(stem + "actual.tif");
  for (const auto& [iterations, expected] : {std::pair("30", 0.549), {"100", 0.643}}) {
    const Names plain{"deconvolve.border=periodic",
                      std::string("deconvolve.iterations=") + iterations};
    EXPECT_NEAR(correlation(run("deconvolve", inputs, plain), truth), expected, 0.001);
  }
  EXPECT_GT(correlation(run("deconvolve", inputs), truth), 0.5);
  EXPECT_GT(run("denoise-segment", {inputs[0]}, {}, "label.count").at(0), 0);
}

TEST_P(AtFullSize, SimulatedScansLoseTheirAliasing) {
  for (const auto& [pipeline, sample] :
       {std::pair("mri-sense", "sample:kspace"), {"mri-dynamic", "sample:cine"}}) {
    const Array truth = load(std::string(sample) + ":truth");
    EXPECT_LT(error_of(run(pipeline), truth), 0.7 * error_of(zero_filled(load(sample)), truth))
        << pipeline;
  }
}

TEST_P(AtFullSize, TheBrainIsSharperThanZeroFilled) {
  if (!have_data()) return;
  const std::string file = data_file("mri/brain_8coil_ksp.npy");
  const Array image = run("mri-sense", {"kspace=" + file});
  const Array plain = zero_filled(apply_stage(*backend_, "arrange_kspace", load(file)));
  const auto edges = [&](const Array& one) {
    return apply_stage(*backend_, "reduce", apply_stage(*backend_, "gradient_magnitude", one),
                       {{"axis", "all"}})
        .at(0);
  };
  EXPECT_GT(correlation(image, plain), 0.9);
  EXPECT_GT(edges(image), 1.2 * edges(plain));
}

TEST_P(AtFullSize, SenseHasFewerStreaksThanGridding) {
  const Array truth = load("sample:radial:truth");
  const double gridded = error_of(run("mri-noncartesian", {}, {}, "gridded"), truth);
  EXPECT_LT(error_of(run("mri-noncartesian"), truth), 0.8 * gridded);
  EXPECT_LT(gridded, 0.25);
}

TEST_P(AtFullSize, TheSpiralIsItsExactSum) {
  if (!have_data()) return;
  const std::string folder = data_file("mri/spiral/");
  const Names inputs{"kspace=" + folder + "rawdata_spiral.mat",
                     "trajectory=" + folder + "ktraj.npy", "weights=" + folder + "dcf.mat"};
  const Array image =
      run("mri-noncartesian", inputs, {"samples.field_of_view=384", "samples.size=192"}, "gridded");
  EXPECT_LT(error_of(image, load(folder + "rss_exact.npy")), 1e-5);
  EXPECT_DOUBLE_EQ(image.spec().axes[0].spacing, 2);
  // Its echo lies beyond the calibration block, and yet SENSE must keep all of the phantom.
  const Array unfolded = run(
      "mri-noncartesian", inputs,
      {"samples.field_of_view=384", "samples.size=192", "recon.iterations=3", "recon.stop_at=0"});
  EXPECT_GT(correlation(unfolded, image), 0.95);
}

TEST_P(AtFullSize, TheHeartHasHalfTheErrorOfZeroFilling) {
  if (!have_data()) return;
  const std::string file = data_file("mri/rat_cardiac_cine.mat:image0");
  const Array truth = transpose(load(file), {2, 0, 1});
  const Array kspace =
      apply_stage(*backend_, "undersample", apply_stage(*backend_, "centred_fft", truth));
  const Array plain =
      zero_filled(apply_stage(*backend_, "arrange_kspace", kspace, {{"series", "yes"}}));
  EXPECT_LT(error_of(run("mri-dynamic", {"kspace=" + file_of(kspace)}), truth),
            0.5 * error_of(plain, truth));
  const Array values =
      run_stage(*backend_, "svd", {{"input", load(file)}}, {{"frames", "auto"}, {"rank", Index{3}}})
          .outputs[1];
  EXPECT_THAT(values_of(values),
              testing::Pointwise(testing::DoubleNear(1e-6), {0.959895, 0.209389, 0.123841}));
  EXPECT_LT(error_of(run("robust-pca", {"matrix=" + file}), load(file)), 0.2);
}

const auto cpu_and_gpu = testing::Values("cpu", "cuda");
const auto by_backend = [](const auto& test) { return test.param; };

INSTANTIATE_TEST_SUITE_P(, Shipped, cpu_and_gpu, by_backend);
INSTANTIATE_TEST_SUITE_P(, AtFullSize, cpu_and_gpu, by_backend);

}  // namespace
}  // namespace lockstep::test
