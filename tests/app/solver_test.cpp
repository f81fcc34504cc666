// Solvers through compare, diagnose, record, verify and diff.

#include <nlohmann/json.hpp>

#include "core/stages/catalog.hpp"
#include "core/stages/run_call.hpp"
#include "tests/app/scale.hpp"
#include "tests/io/files.hpp"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

class Solvers : public InFolder {
 protected:
  static nlohmann::json first_stage(const Outcome& outcome) {
    return nlohmann::json::parse(outcome.out)["stages"].back();
  }

  static Outcome solve(const std::string& command, const Names& more) {
    Names arguments{command, "data/pipelines/least-squares.toml",
                    "--set", "solve.iterations=12",
                    "--set", "solve.method=cgls",
                    "--set", "solve.stop_at=0"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return cli(arguments);
  }
};

TEST_F(Solvers, CompareNamesTheFirstBadIteration) {
  const Outcome healthy =
      solve("compare", {"--backend", test_worker(), "--json", "-", "--html", folder_ / "a.html"});
  EXPECT_EQ(healthy.status, 0) << healthy.err;
  EXPECT_EQ(first_stage(healthy)["iterations"], 12);
  const Outcome wrong = solve("compare", {"--backend", test_worker("least_squares@7:half"),
                                          "--json", "-", "--html", folder_ / "b.html"});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_EQ(first_stage(wrong)["iteration"], 7);
  EXPECT_EQ(first_stage(wrong)["kind"], "least_squares");
  EXPECT_EQ(first_stage(solve("compare", {"--backend", test_worker("least_squares.finish:element"),
                                          "--json", "-"}))["phase"],
            "finish");
}

TEST_F(Solvers, StepsThatAreJudgedInBatchesAreEachJudged) {
  const Names longer{
      "--input", "matrix=" + folder_ / "a.npy", "--input", "rhs=" + folder_ / "b.npy",
      "--set",   "solve.iterations=150",        "--json",  "-"};
  py("r = np.random.default_rng(0); np.save('a.npy', (r.normal(size=(90, 60)) @ "
     "np.diag(np.logspace(0, -3, 60)) @ r.normal(size=(60, 60))).astype('f4')); np.save('b.npy', "
     "r.normal(size=90).astype('f4'))");
  EXPECT_EQ(first_stage(solve("compare", longer + Names{"--backend", test_worker()}))["iterations"],
            150);
  const Outcome wrong =
      solve("compare", longer + Names{"--backend", test_worker("least_squares@101:element")});
  EXPECT_EQ(wrong.status, 1);
  EXPECT_EQ(first_stage(wrong)["iteration"], 101);
  ASSERT_EQ(solve("record", longer + Names{"--backend", "cpu", "-o", folder_ / "long.h5"}).status,
            0);
  EXPECT_EQ(py("import h5py; print([n for n in h5py.File('long.h5')['stages/solve'] if "
               "n.startswith('solution')])"),
            "['solution@0', 'solution@1', 'solution@149', 'solution@150', 'solution@74', "
            "'solution@75']\n");
  EXPECT_EQ(cli({"verify", folder_ / "long.h5", "--backend", "cpu"}).status, 0);
}

TEST_F(Solvers, DiagnoseReproducesTheBadStep) {
  const Outcome outcome = solve("diagnose", {"--backend", test_worker("least_squares@3:element"),
                                             "--repro", folder_ / "repro", "--json", "-"});
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["diagnosis"]["reproducer"]["still_fails"], true)
      << outcome.out;
}

TEST_F(Solvers, ABaselineHoldsStepsThatSayWhichSideIsWrong) {
  const std::string good = folder_ / "good.h5";
  const std::string bad = folder_ / "bad.h5";
  ASSERT_EQ(solve("record", {"--backend", "cpu", "-o", good}).status, 0);
  ASSERT_EQ(solve("record", {"--backend", test_worker("least_squares@6:half"), "-o", bad}).status,
            0);
  EXPECT_EQ(
      py("import h5py; print([n for n in h5py.File('good.h5')['stages/solve'] if "
         "n.startswith('solution')])"),
      "['solution@0', 'solution@1', 'solution@11', 'solution@12', 'solution@5', 'solution@6']\n");
  EXPECT_EQ(first_stage(cli({"verify", good, "--json", "-"}))["verdict"], "identical");
  EXPECT_EQ(first_stage(cli({"verify", good, "--backend", "cpu64", "--json", "-"}))["verdict"],
            "rounding");
  const auto changed = first_stage(
      cli({"verify", good, "--backend", test_worker("least_squares@6:half"), "--json", "-"}));
  EXPECT_EQ(changed["iteration"], 6);
  EXPECT_EQ(changed["wrong"], "new");
  EXPECT_EQ(first_stage(cli({"verify", bad, "--backend", "cpu", "--json", "-"}))["wrong"], "old");
  EXPECT_EQ(first_stage(cli({"diff", good, bad, "--json", "-"}))["wrong"], "new");
  EXPECT_EQ(cli({"verify", good, "--set", "solve.damping=0.5"}).status, 1);
  EXPECT_EQ(first_stage(cli({"verify", good, "--backend", test_worker("least_squares@3:element"),
                             "--json", "-"}))["iteration"],
            6);
  EXPECT_EQ(first_stage(cli({"verify", good, "--backend", test_worker("least_squares@3:error"),
                             "--json", "-"}))["iteration"],
            3);
}

TEST_F(Solvers, NoiseInAWorkingValueRaisesNoAlarm) {
  py("a = np.random.default_rng(1).random((40, 15), 'f4'); np.save('a.npy', a); np.save('b.npy', "
     "a.sum(1))");
  const auto exact = [&](Names arguments) {
    arguments.insert(arguments.begin() + 1, "data/pipelines/least-squares.toml");
    return cli(with_option(arguments, "--input",
                           {"matrix=" + folder_ / "a.npy", "rhs=" + folder_ / "b.npy"}))
        .status;
  };
  for (const std::string backend : {"cpu", "cpu64"})
    ASSERT_EQ(exact({"record", "--backend", backend, "-o", folder_ / (backend + ".h5")}), 0);
  EXPECT_EQ(cli({"diff", folder_ / "cpu.h5", folder_ / "cpu64.h5"}).status, 0);
  EXPECT_EQ(cli({"verify", folder_ / "cpu.h5", "--set", "solve.iterations=500"}).status, 0);
  EXPECT_EQ(exact({"compare", "--backend", "cpu", "--set", "solve.tolerance=1e-5"}), 0);
}

TEST_F(Solvers, TheyReportTheirResidualAndStopWhenAsked) {
  const auto backend = open_here("cpu");
  const Arrays inputs{{"input", load("sample:system")}, {"rhs", load("sample:system:rhs")}};
  const StageDeclaration& stage = find_stage("cgls");
  std::stop_source stop;
  std::string last;
  const Monitor monitor{.stop = stop.get_token(), .on_status = [&](const std::string& status) {
                          last = status;
                          if (status.starts_with("iteration 3,")) stop.request_stop();
                        }};
  EXPECT_THROW(
      run_on(*backend,
             make_call(stage, specs_of(inputs), stage.with_defaults({}), Precision::float32),
             inputs, monitor),
      Cancelled);
  EXPECT_THAT(last, testing::MatchesRegex("iteration 3, residual 0[.][0-9]+"));
}

TEST_F(Solvers, AHyperstacksChannelsAreDeconvolvedApart) {
  py("import tifffile; a = np.zeros((2, 6, 2, 9, 8), 'f4'); a[1, 3, 0, 4, 4] = 9\n"
     "tifffile.imwrite('a.tif', a, imagej=True, metadata={'axes': 'TZCYX'})");
  ASSERT_EQ(cli({"run", "data/pipelines/deconvolve.toml", "--backend", "cpu", "--input",
                 "image=" + folder_ / "a.tif", "--set", "deconvolve.iterations=2", "--set",
                 "deconvolve.sigma=1.5", "-o", folder_ / "b.tif"})
                .status,
            0);
  EXPECT_EQ(py("import tifffile; b = tifffile.imread('b.tif'); print(b.shape, b.any((1, 3, "
               "4)).ravel(), b[1, 2, 0, 4, 4] > 0)"),
            "(2, 6, 2, 9, 8) [False False  True False] True\n");
}

TEST_F(Solvers, EachMistakeGetsItsMessage) {
  py("np.save('zero.npy', np.zeros((5, 5))); np.save('nan.npy', np.full(300, np.nan))\n"
     "import tifffile\n"
     "for name, step in ('a', 10), ('psf', 20): tifffile.imwrite(name + '.tif', ramp((9, 9)), "
     "imagej=True, resolution=(step, step), metadata={'unit': 'um'})");
  const auto run = [&](const std::string& pipeline, const std::string& flag, const Names& values) {
    const Outcome outcome = cli(with_option({"run", "data/pipelines/" + pipeline + ".toml",
                                             "--backend", "cpu", "-o", folder_ / "out.npy"},
                                            flag, values));
    return std::to_string(outcome.status) + " " + outcome.err;
  };
  const auto says = [](const char* status, const char* words) {
    return testing::AllOf(testing::StartsWith(status), HasSubstr(words));
  };
  EXPECT_THAT(run("least-squares", "--input", {"rhs=" + folder_ / "zero.npy"}),
              says("2", "300 x 100, so its rhs must have 300 values"));
  EXPECT_THAT(run("least-squares", "--input", {"matrix=" + folder_ / "zero.npy"}),
              says("2", "--input rhs=FILE"));
  EXPECT_THAT(run("least-squares", "--input", {"rhs=" + folder_ / "nan.npy"}),
              says("2", "blew up in iteration 1"));
  EXPECT_THAT(run("least-squares", "--set", {"solve.iterations=2", "solve.method=cgls"}),
              says("0", "has not converged: after 2 iterations"));
  EXPECT_THAT(run("matrix-completion", "--set", {"complete.rank=161"}),
              says("2", "rank 161 is above that of any 160 x 200 matrix"));
  EXPECT_THAT(run("robust-pca", "--input", {"matrix=sample:incomplete"}),
              says("2", "complete_matrix fills in"));
  EXPECT_THAT(run("deconvolve", "--input", {"psf=" + folder_ / "zero.npy"}), says("2", "all zero"));
  EXPECT_THAT(run("deconvolve", "--input", {"image=" + folder_ / "a.tif"}),
              says("2", "it has no PSF"));
  EXPECT_THAT(
      run("deconvolve", "--input", {"image=" + folder_ / "a.tif", "psf=" + folder_ / "psf.tif"}),
      says("0", "along x is 0.05 um and the image's is 0.1 um, so the PSF is resampled"));
  EXPECT_THAT(run("mri-sense", "--input", {"maps=sample:noise-5x5-complex64"}),
              says("2", "its maps must be (coil 8, y 96, x 96)"));
  EXPECT_THAT(run("mri-sense", "--input", {"kspace=" + folder_ / "zero.npy"}),
              says("2", "k-space and maps are complex"));
}

}  // namespace
}  // namespace lockstep::test
