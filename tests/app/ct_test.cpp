#include "core/api/inputs/inputs.hpp"
#include "core/execute/run.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

Names helsinki(const std::string& file, const std::string& name) {
  const std::string place = data_file("ct/htc2022_ta_" + file + ".mat:" + name);
  return {"scan=" + place + ".sinogram", "angles=" + place + ".parameters.angles"};
}

class Ct : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (have_backend(GetParam()) && have_data()) backend_ = open_here(GetParam());
  }

  std::vector<Array> run(const Pipeline& pipeline, const Overrides& overrides,
                         const std::vector<Wire>& targets = {{}}) {
    return run_plan(make_plan(with_overrides(pipeline, overrides), io::open_inputs, targets),
                    *backend_);
  }

  std::unique_ptr<Backend> backend_;
};

TEST_P(Ct, FanBeamMatchesTheHelsinkiOrganisers) {
  const Array ours =
      run(read_pipeline("data/pipelines/ct-fan-htc2022.toml"), {helsinki("full", "CtDataFull")})[0];
  const Array theirs = load(data_file("ct/htc2022_ta_full_recon_fbp.mat"));
  EXPECT_LT(
      judge(array_from(theirs.spec(), [&](Index i) { return ours.at(i) * 0.148322; }), theirs, {})
          .relative_l2,
      0.01);
}

TEST_P(Ct, TotalVariationFindsTheHolesFromSixtyDegrees) {
  if (GetParam() == "cpu") GTEST_SKIP() << "it takes minutes on the CPU";
  const Array image =
      run(read_pipeline("data/pipelines/ct-iterative.toml"),
          {helsinki("sparse_example", "CtDataLimited"),
           {"geometry.beam=fan", "geometry.source_distance=410.66",
            "geometry.detector_distance=553.74", "geometry.pixel=0.2", "recon.size=512"}})[0];
  const double threshold = apply_stage(*backend_, "otsu", image).at(0);
  const Array truth = load(data_file("ct/htc2022_ta_full_recon_fbp_seg.mat"));
  double both = 0, ours = 0, theirs = 0;
  for (Index i = 0; i < truth.size(); ++i) {
    const double solid = image.at(i) > threshold ? 1 : 0;
    both += solid * truth.at(i) / (512 * 512);
    ours += solid / (512 * 512);
    theirs += truth.at(i) / (512 * 512);
  }
  const double matthews =
      (both - ours * theirs) / std::sqrt(ours * (1 - ours) * theirs * (1 - theirs));
  std::printf("Matthews correlation %.3f\n", matthews);
  EXPECT_GT(matthews, 0.75);
}

TEST_P(Ct, FourierAgreesWithBackProjectionOnTheTooth) {
  const Array filtered =
      run(read_pipeline(ct_plain), {{"scan=" + data_file("ct/tooth.h5")}}, {{"fbp_filter"}})[0];
  const auto blurred = [&](const char* kind) {
    return apply_stage(*backend_, "gaussian",
                       apply_stage(*backend_, kind, filtered, {{"center", 296.0}}),
                       {{"sigma", 2.0}});
  };
  EXPECT_LT(judge(blurred("fourier_backproject"), blurred("backproject"), {}).relative_l2, 0.01);
}

TEST_P(Ct, TheNeutronSinogramLosesItsDeadColumns) {
  const Pipeline pipeline = parse_pipeline(
      "format = 1\n[inputs]\nangles = { start = 0, stop = 360, unit = 'degrees' }\nscan = " +
          toml_string(data_file("ct/neutron_360_sinogram.tif")) +
          "\n[[stage]]\nkind = 'line_integrals'\n[[stage]]\nkind = 'remove_large_stripes'",
      "neutron.toml");
  const std::vector<Array> scans = run(pipeline, {}, {{"line_integrals"}, {}});
  Index changed = 0;
  for (Index i = 0; i < scans[0].size(); ++i) {
    changed += scans[0].at(i) != scans[1].at(i) ? 1 : 0;
    if (i % 503 != 139 && i % 503 != 314 && i % 503 != 346) continue;
    EXPECT_NEAR(scans[1].at(i), (scans[0].at(i - 1) + scans[0].at(i + 1)) / 2, 1e-5);
  }
  EXPECT_LT(changed, scans[0].size() / 100);
}

TEST_P(Ct, TheAcrylicDiscLosesItsCupping) {
  const Array truth = load(data_file("ct/htc2022_ta_full_recon_fbp_seg.mat"));
  const Array inside =
      apply_stage(*open_here("cpu"), "morphology", truth, {{"op", "erode"}, {"size", Index{15}}});
  const auto unevenness = [&](const std::string& enabled) {
    const Array slice =
        run(read_pipeline("data/pipelines/ct-fan.toml"),
            {helsinki("full", "CtDataFull"),
             {"geometry.source_distance=410.66", "geometry.detector_distance=553.74",
              "geometry.pixel=0.2", "recon.size=512", "hardening.enabled=" + enabled,
              "remove_beam_hardening.enabled=" + enabled}})[0];
    const Array smooth = apply_stage(*backend_, "gaussian", slice, {{"sigma", 2.0}});
    double count = 0, sum = 0, squares = 0;
    for (Index i = 0; i < smooth.size(); ++i) {
      if (inside.at(i) == 0) continue;
      count += 1;
      sum += smooth.at(i);
      squares += smooth.at(i) * smooth.at(i);
    }
    return std::sqrt(squares * count / (sum * sum) - 1);
  };
  EXPECT_GT(unevenness("false"), 0.09);
  EXPECT_LT(unevenness("true"), 0.015);
}

TEST(CtSettings, ThatLeaveAStageSkippedAreWarnedOf) {
  const TemporaryFolder folder;
  const auto warnings = [&](const Names& more) {
    Names words{"run", "ct-fan", "--backend", "cpu", "-o", folder.path() / "slice.npy"};
    words.insert(words.end(), more.begin(), more.end());
    const Outcome outcome = cli(words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err;
  };
  const auto advice = HasSubstr("--set remove_beam_hardening.enabled=true");
  EXPECT_THAT(warnings({"--set", "hardening.enabled=true"}), advice);
  EXPECT_THAT(warnings({"--set", "remove_beam_hardening.quadratic=0.1"}), advice);
  EXPECT_THAT(warnings({}), testing::Not(advice));
  EXPECT_THAT(warnings({"--set", "hardening.enabled=true", "--skip", "remove_beam_hardening"}),
              testing::Not(advice));
}

INSTANTIATE_TEST_SUITE_P(, Ct, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

TEST(CtPipelines, FindTheirSimulatedAxes) {
  const auto cpu = open_here("cpu");
  for (const std::string name : {"ct-fan", "ct-cone", "ct-phase"}) {
    const Plan plan =
        make_plan(read_pipeline("data/pipelines/" + name + ".toml"), io::open_inputs, {{"center"}});
    const auto columns = static_cast<double>(plan.specs.at("scan").extent(2));
    EXPECT_NEAR(run_plan(plan, *cpu)[0].at(0), (columns - 1) / 2 + 0.011 * columns, 0.15) << name;
  }
}

TEST(CtPipelines, CompareCleanOnTheGpu) {
  if (!have_backend("cuda")) return;
  for (const std::string name :
       {"ct-fan", "ct-cone", "ct-phase", "ct-iterative", "ct-fan-htc2022"}) {
    const Outcome outcome = cli({"compare", "data/pipelines/" + name + ".toml"});
    EXPECT_EQ(outcome.status, 0) << name << outcome.out << outcome.err;
  }
}

TEST(CtPipelines, AskForWhatAFileLacksAndRefuseWhatIsImpossible) {
  const Folder folder;
  save(folder / "real.h5", random_array(scan_spec(even_angles(20, 360), 2, 30), 1));
  const auto problem = [&](const std::string& name, const Names& settings,
                           const std::string& scan) {
    return refusal([&] {
      make_plan(with_overrides(read_pipeline("data/pipelines/" + name + ".toml"),
                               {{"scan=" + scan}, settings}),
                io::open_inputs);
    });
  };
  const std::string fan = "sample:ct-fan-20x1x30";
  EXPECT_THAT(problem("ct-cone", {}, folder / "real.h5"),
              HasSubstr("source_distance, detector_distance, pixel"));
  EXPECT_THAT(problem("ct-iterative", {}, folder / "real.h5"), HasSubstr("does not say its beam"));
  EXPECT_THAT(problem("ct-phase", {}, "sample:ct-parallel-20x2x30"),
              HasSubstr("energy, distance, pixel"));
  EXPECT_THAT(problem("ct-fan", {"recon.size=400"}, fan), HasSubstr("source is inside the volume"));
  EXPECT_THAT(problem("ct-fan", {"geometry.detector_distance=100"}, fan),
              HasSubstr("counts from the source"));
  EXPECT_THAT(cli({"run", "ct-fan", "--backend", "cpu", "--input", "scan=" + fan, "--select",
                   "angle=0:5", "-o", folder / "a.npy"})
                  .err,
              HasSubstr("span 72 degrees"));
  EXPECT_THAT(problem("ct-plain", {}, fan), HasSubstr("use fdk_filter"));
}

TEST(CtPipelines, KeepTheirGeometryInFiles) {
  const Folder folder;
  const Array scan = apply_stage(*open_here("cpu"), "scan_geometry", load("sample:ct-cone-4x3x5"),
                                 {{"detector_shape", "curved"}});
  for (const char* name : {"a.h5", "a.tif"}) {
    save(folder / name, scan);
    EXPECT_EQ(load(folder / name).spec().attributes.only({"beam"}),
              scan.spec().attributes.only({"beam"}))
        << name;
  }
}

}  // namespace
}  // namespace lockstep::test
