#include "tests/app/scale.hpp"

#include <csignal>

#include <nlohmann/json.hpp>

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string iterative_pipeline(const Folder& folder, const std::string& beam,
                               const std::string& kind) {
  return folder.write("p.toml", "format = 1\ninputs.scan = 'sample:ct-" + beam +
                                    "-8x64x33'\nstage = [{kind = 'line_integrals'}, {id = 'recon', "
                                    "iterations = 2, kind = '" +
                                    kind + "'}]");
}

class Slabs : public testing::TestWithParam<std::string> {
 protected:
  /// Runs it in memory and with the further options, to whole.h5 and cut.h5. Returns the passes.
  Names run_both(const Names& job, const Names& options, const std::string& ending = ".h5") {
    const Outcome whole = cli(job + Names{"-o", folder_ / ("whole" + ending)});
    const Outcome cut = cli(job + options + Names{"-o", folder_ / ("cut" + ending), "--json", "-"});
    EXPECT_EQ(whole.status, 0) << whole.err;
    EXPECT_THAT(whole.out, Not(HasSubstr("In slabs")));
    EXPECT_EQ(cut.status, 0) << cut.err;
    EXPECT_THAT(join(folder_.files()), Not(HasSubstr("unfinished")));
    whole_ = load(folder_ / ("whole" + ending));
    cut_ = load(folder_ / ("cut" + ending));
    EXPECT_EQ(whole_.spec(), cut_.spec());
    return nlohmann::json::parse(cut.out).at("passes");
  }

  /// A GPU's job hardly touches the host's memory, so it is cut by having two workers.
  static Names cutting(const std::string& memory) {
    return GetParam() == "cpu" ? Names{"--memory", memory} : Names{"--backend", GetParam()};
  }

  Folder folder_;
  Array whole_;
  Array cut_;
};

TEST_P(Slabs, GiveTheBitsOfARunInMemory) {
  if (!have_backend(GetParam())) return;
  const Names passes =
      run_both(tall_scan("run") + Names{"--backend", GetParam()}, cutting("1500kB"));
  EXPECT_THAT(passes, ElementsAre(HasSubstr("32 picked along row"), "decay: whole",
                                  HasSubstr("23 picked along row"), "center: whole",
                                  HasSubstr("45 along z")));
  EXPECT_TRUE(same_bits(whole_, cut_));
}

TEST_P(Slabs, AreRegroupedFromProjectionsToSinograms) {
  if (!have_backend(GetParam())) return;
  const Names passes = run_both({"run", "data/pipelines/ct-phase.toml", "--input",
                                 "scan=sample:ct-phase-40x45x65", "--backend", GetParam()},
                                cutting("1900kB"));
  EXPECT_THAT(passes.at(0), HasSubstr("paganin: 40 along angle"));
  EXPECT_LT(judge(cut_, whole_, {}).relative_l2, 1e-6);
}

TEST_P(Slabs, OfAConeReadTheirBandsOfRows) {
  if (!have_backend(GetParam())) return;
  for (const char* detector :
       {"geometry.tilt=0", "geometry.tilt=4", "geometry.detector_shape=curved"}) {
    const Names passes =
        run_both({"run", "data/pipelines/ct-cone.toml", "--input", "scan=sample:ct-cone-40x47x49",
                  "--set", detector, "--set", "recon.z=0.37", "--backend", GetParam()},
                 cutting("1MB"));
    EXPECT_THAT(passes.back(), HasSubstr("recon: 47 along z"));
    EXPECT_LT(judge(cut_, whole_, {}).relative_l2, 2e-6) << detector;
  }
}

TEST_P(Slabs, AreCroppedTurnedAndProjected) {
  if (!have_backend(GetParam())) return;
  const std::string pipeline = folder_.write("p.toml", R"(format = 1
    inputs = {image = "sample:noise-50x60x70", weights = "sample:noise-3x3"}
    stage = [{kind = "crop", input = "image", select = "y=3:55,x=0:70"},
             {kind = "convolve", weights = "weights"}, {kind = "flip", axis = "z"},
             {kind = "transpose", axes = "x,z,y"}, {kind = "scan", op = "min", axis = "y"},
             {kind = "reduce", op = "max", axis = "x"}])");
  EXPECT_THAT(run_both({"run", pipeline, "--backend", GetParam()}, cutting("700kB")),
              testing::Each(HasSubstr("to a slab")));
  EXPECT_TRUE(same_bits(whole_, cut_));
}

TEST_P(Slabs, OfIterativeReconstructionsAgreeWithTheWhole) {
  if (!have_backend(GetParam())) return;
  const auto job = [&](const std::string& beam, const std::string& kind) {
    return Names{"run", iterative_pipeline(folder_, beam, kind), "--backend", GetParam()};
  };
  const Names limit{GetParam() == "cpu" ? "--memory" : "--gpu-memory", "1500kB"};
  EXPECT_THAT(run_both(job("parallel", "ct_tv"), limit),
              testing::IsSupersetOf({HasSubstr("recon: surveyed for"), HasSubstr("to a slab")}));
  EXPECT_LT(judge(cut_, whole_, {}).relative_l2, 2e-6);
  EXPECT_THAT(run_both(job("cone", "sirt"), limit), testing::Contains("recon: streamed"));
  EXPECT_LT(judge(cut_, whole_, {}).relative_l2, 1e-5);
}

TEST_P(Slabs, OfAWideArcAgreeWithTheWhole) {
  if (!have_backend(GetParam())) return;
  ArraySpec scan = scan_spec(even_angles(8, 360), 160, 33);
  scan.attributes.set(attribute::unit, "line integral");
  save(folder_ / "scan.h5", random_array(scan, 1));
  const auto job = [&](const std::string& recon) {
    const std::string pipeline = folder_.write("p.toml", R"(format = 1
      inputs.scan = "scan.h5"
      [[stage]]
      kind = "scan_geometry"
      beam = "cone"
      detector_shape = "curved"
      source_distance = 30
      detector_distance = 60
      pixel = 2.5
      pixel_height = 0.5
      [[stage]]
      id = "recon"
      slices = 64
      voxel = 0.6
      x = 8
      )" + recon);
    return Names{"run", pipeline, "--backend", GetParam()};
  };
  EXPECT_THAT(run_both(job("kind = 'fdk_backproject'"), cutting("700kB")).back(),
              HasSubstr("recon: 64 along z"));
  EXPECT_LT(judge(cut_, whole_, {}).relative_l2, 2e-6);
  const Names limit =
      GetParam() == "cpu" ? Names{"--memory", "3200kB"} : Names{"--gpu-memory", "2400kB"};
  EXPECT_THAT(run_both(job("kind = 'sirt'\niterations = 2"), limit),
              testing::Contains("recon: streamed"));
  EXPECT_LT(judge(cut_, whole_, {}).relative_l2, 1e-5);
}

TEST_P(Slabs, FindBeamHardeningInOneRow) {
  if (!have_backend(GetParam())) return;
  const Array lengths = project_discs(scan_spec(even_angles(90), 60, 80), 39.5, {{2, 0, 30, 0.03}});
  ArraySpec scan = lengths.spec();
  scan.attributes.set(attribute::unit, "line integral");
  save(folder_ / "scan.h5", array_from(scan, [&](Index i) { return std::log1p(lengths.at(i)); }));
  const std::string pipeline = folder_.write("p.toml", R"(format = 1
    inputs.scan = "scan.h5"
    stage = [{id = "found", kind = "find_beam_hardening", row = 41},
             {kind = "remove_beam_hardening", input = "scan", quadratic = "@found", cubic = "@found.cubic"}])");
  const Names passes = run_both({"run", pipeline, "--backend", GetParam()}, cutting("1500kB"));
  EXPECT_THAT(passes.back(), HasSubstr("to a slab"));
  EXPECT_TRUE(same_bits(whole_, cut_));
  EXPECT_GT(cut_.at(40), 1.4 * std::log1p(lengths.at(40)));
}

INSTANTIATE_TEST_SUITE_P(, Slabs, testing::Values("cpu", "cuda"),
                         [](const auto& of) { return of.param; });

using Streaming = Slabs;

TEST_F(Streaming, FindsTheThresholdOfTheWhole) {
  const std::string pipeline = folder_.write("p.toml", R"(format = 1
    inputs.image = "sample:noise-50x60x70"
    stage = [{kind = "gaussian", dimensions = 3}, {kind = "otsu"},
             {kind = "threshold", input = "gaussian", level = "@otsu"}])");
  EXPECT_THAT(run_both({"run", pipeline, "--backend", "cpu"}, {"--memory", "1500kB"}),
              testing::Contains("otsu: whole, on the CPU"));
  EXPECT_TRUE(same_bits(whole_, cut_));
}

TEST_F(Streaming, CorrectsEachSlabByAllFlatsAndCountsDeadPixelsOnce) {
  python(
      "import numpy as np; r = np.random.default_rng(1)\n"
      "flats = r.uniform(900, 1000, (6, 5, 7)).astype('f4'); flats[:, 2, 3] = 0\n"
      "np.save('flats.npy', flats); np.save('data.npy', r.uniform(1, 900, (6, 5, 7)).astype('f4'))",
      folder_ / "");
  for (const std::string kind : {"flat_field", "line_integrals"}) {
    const std::string pipeline =
        folder_.write("p.toml",
                      "format = 1\ninputs = {data = 'data.npy', open = 'flats.npy'}\n"
                      "stage = [{input = 'data', flats = 'open', kind = '" +
                          kind + "'}]");
    const Names job{"run", pipeline, "--backend", "cpu"};
    EXPECT_THAT(run_both(job, {"--backend", "cpu"}), ElementsAre(HasSubstr("6 along z")));
    EXPECT_TRUE(same_bits(whole_, cut_)) << kind;
    EXPECT_THAT(cli(job + Names{"--backend", "cpu", "-o", folder_ / "again.npy"}).err,
                HasSubstr(": 1 detector pixels"));
  }
}

TEST_F(Streaming, WritesEachFormatAsARunInMemoryDoes) {
  for (const char* ending : {".npy", ".tif", "/", ".nii"}) {
    run_both(tall_scan("run") + Names{"--backend", "cpu"}, {"--backend", "cpu"}, ending);
    EXPECT_TRUE(same_bits(whole_, cut_)) << ending;
  }
  EXPECT_EQ(read_text(folder_ / "cut.tif"), read_text(folder_ / "whole.tif"));
}

TEST_F(Streaming, UnpacksCompressedFramesOnce) {
  python(
      "import h5py, numpy as np\n"
      "f = h5py.File('scan.h5', 'w'); r = np.random.default_rng(1)\n"
      "f.create_dataset('exchange/data', data=r.integers(500, 900, (40, 45, 65), 'u2'), chunks=(1, "
      "45, 65), compression='gzip')\n"
      "f['exchange/data_white'] = np.full((2, 45, 65), 1000, 'u2')\n"
      "f['exchange/theta'] = np.arange(40) * 4.5",
      folder_ / "");
  const Names passes =
      run_both({"run", ct_plain, "--input", "scan=" + folder_ / "scan.h5", "--backend", "cpu"},
               {"--memory", "1500kB"});
  EXPECT_THAT(passes.at(0), HasSubstr("40 along angle"));
  EXPECT_TRUE(same_bits(whole_, cut_));
}

TEST_F(Streaming, UnpacksASingleStreamIntoScratch) {
  const std::string pipeline = folder_.write(
      "p.toml",
      "format = 1\ninputs.image = 'in.nii.gz'\nstage = [{kind = 'gaussian', dimensions = 3}]\n");
  save(folder_ / "in.nii.gz", load("sample:noise-90x64x65"));
  EXPECT_THAT(run_both({"run", pipeline, "--backend", "cpu"}, {"--memory", "2MB"}),
              ElementsAre(HasSubstr("image: 90 along z"), HasSubstr("gaussian: ")));
  EXPECT_TRUE(same_bits(whole_, cut_));
}

TEST_F(Streaming, TakesThinnerSlabsWhenAGpuRunsOut) {
  const Names job = tall_scan("run") + Names{"--backend"};
  ASSERT_EQ(cli(job + Names{test_worker(), "-o", folder_ / "whole.npy"}).status, 0);
  const Outcome cut = cli(job + Names{test_worker("backproject:small"), "-o", folder_ / "cut.npy"});
  ASSERT_EQ(cut.status, 0) << cut.err;
  EXPECT_TRUE(same_bits(load(folder_ / "whole.npy"), load(folder_ / "cut.npy")));
}

TEST_F(Streaming, ChecksSurveyedSlabsAndSaysThatItChecksNoStreamedStage) {
  const auto check = [&](const std::string& kind) {
    return cli({"run", iterative_pipeline(folder_, "parallel", kind), "--backend",
                test_worker("median:small"), "--gpu-memory", "1500kB", "--check", "--parts", "0",
                "-o", folder_ / "out.npy"});
  };
  const Outcome surveyed = check("osem");
  EXPECT_EQ(surveyed.status, 0) << surveyed.out << surveyed.err;
  EXPECT_THAT(surveyed.out, HasSubstr("surveyed for level"));
  const Outcome streamed = check("ct_cgls");
  EXPECT_EQ(streamed.status, 3) << streamed.err;
  EXPECT_THAT(streamed.out, HasSubstr("it was streamed"));
}

TEST_F(Streaming, ResumesAfterAStreamedStage) {
  const std::string pipeline = folder_.write("p.toml", R"(format = 1
    inputs.image = "sample:noise-50x60x70"
    stage = [{kind = "threshold", level = 0.7}, {kind = "label"}, {kind = "rescale"}, {kind = "gaussian"}])");
  const Names job{"run", pipeline, "--backend"};
  const Names cut{"--memory", "1MB", "--resume", "-o", folder_ / "cut.npy"};
  ASSERT_EQ(cli(job + Names{test_worker("gaussian:error")} + cut).status, 1);
  EXPECT_THAT(cli(job + Names{test_worker()} + cut).out, HasSubstr("label: streamed; done before"));
  cli(job + Names{test_worker(), "-o", folder_ / "whole.npy"});
  EXPECT_TRUE(same_bits(load(folder_ / "cut.npy"), load(folder_ / "whole.npy")));
}

TEST_F(Streaming, RefusesBeforeItStarts) {
  const Names job = tall_scan("run") + Names{"--backend", "cpu", "--memory"};
  const Outcome thin = cli(job + Names{"50kB", "-o", folder_ / "out.h5"});
  EXPECT_EQ(thin.status, 3);
  EXPECT_THAT(thin.err, HasSubstr("needs, for its thinnest slab, about"));
  EXPECT_THAT(cli(job + Names{"1500kB", "-o", folder_ / "out.nii"}).err,
              HasSubstr("is written all at once"));
  EXPECT_THAT(folder_.files(), testing::IsEmpty());

  std::filesystem::create_directory(folder_ / "out.h5.unfinished");
  const std::string own = folder_.write("out.h5.unfinished/notes", "mine");
  EXPECT_THAT(cli(job + Names{"1500kB", "-o", folder_ / "out.h5"}).err, HasSubstr("is in the way"));
  EXPECT_EQ(read_text(own), "mine");
}

TEST_F(Streaming, ResumesAfterAKill) {
  const std::string out = folder_.write("out.h5", "an earlier result");
  const Names job = tall_scan("run") + Names{"--memory", "1500kB", "-o", out, "--backend"};
  RunningProgram first("lockstep", job + Names{test_worker("backproject:slow")});
  const std::string journal = out + ".unfinished/recon.output.journal.0";
  ASSERT_TRUE(eventually([&] {
    return std::filesystem::exists(journal) && read_text(journal).find("[[0,") != std::string::npos;
  }));
  const Names again = job + Names{test_worker(), "--resume"};
  EXPECT_THAT(cli(again).err, HasSubstr("another run is using it"));
  kill(first.pid(), SIGKILL);
  first.wait();
  EXPECT_EQ(read_text(out), "an earlier result");

  const Outcome other = cli(again + Names{"--set", "remove_stripes.widest=5"});
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.err, HasSubstr("had 'widest = 40' where this one has 'widest = 5'"));

  const Outcome resumed = cli(again);
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_THAT(resumed.out, testing::ContainsRegex("to a slab; [0-9]+ done before"));
  EXPECT_THAT(folder_.files(), ElementsAre("out.h5"));
  cli(tall_scan("run") + Names{"-o", folder_ / "whole.h5", "--backend", test_worker()});
  EXPECT_TRUE(same_bits(load(out), load(folder_ / "whole.h5")));
}

/// A job on a folder of images, whose stage fails after its first slabs if a test says so.
class Resuming : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cli({"convert", "sample:noise-8x20x30", folder_ / "images/"}).status, 0);
  }

  Outcome run(const Names& more, const std::string& defect = "") {
    return cli(Names{"run", pipeline_, "--memory", "1MB", "--backend", test_worker(defect),
                     "--backend", test_worker(defect)} +
               more);
  }

  Folder folder_;
  std::string pipeline_ = folder_.write("p.toml", R"(format = 1
    inputs.image = "images"
    stage = [{kind = "minus_log"}, {kind = "gaussian"}])");
};

TEST_F(Resuming, AllowsNewFilesBesideTheImagesButChecksNoOldSlabs) {
  const Names saving{"-o", folder_ / "images/out.h5", "--save", "minus_log=" + folder_ / "log.h5"};
  ASSERT_EQ(run(saving, "gaussian:error").status, 1);
  std::ignore = folder_.write("images/job.log", "");
  // The first pass is left as if its second slab had not been finished.
  const std::string journal = "images/out.h5.unfinished/minus_log.output.journal.0";
  const std::string lines = read_text(folder_ / journal);
  std::ignore = folder_.write(journal, lines.substr(0, lines.rfind('\n')));

  const Outcome resumed = run(saving + Names{"--resume", "--check", "--json", "-"});
  EXPECT_EQ(resumed.status, 3) << resumed.err;
  const auto report = nlohmann::json::parse(resumed.out);
  EXPECT_THAT(report["passes"][0], HasSubstr("4 done before"));
  EXPECT_THAT(disagreements(report["check"].dump()), ElementsAre("minus_log inconclusive"));
  EXPECT_THAT(folder_.files(), ElementsAre("images", "log.h5", "p.toml"));
}

TEST_F(Resuming, TakesOverNoOutputThatAnotherJobHasBegunAgain) {
  const Names shared{"--save", "minus_log=" + folder_ / "log.h5", "-o"};
  ASSERT_EQ(run(shared + Names{folder_ / "a.h5"}, "gaussian:error").status, 1);
  ASSERT_EQ(run(shared + Names{folder_ / "b.h5"}, "gaussian:error").status, 1);
  const Outcome refused = run(shared + Names{folder_ / "a.h5", "--resume"});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("log.h5.unfinished is of a run that had"));
  EXPECT_EQ(run(shared + Names{folder_ / "b.h5", "--resume"}).status, 0);
}

}  // namespace
}  // namespace lockstep::test
