#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class TwinOnGpu : public testing::TestWithParam<std::string> {};

TEST_P(TwinOnGpu, SwappedInAfterRecordingIsJudgedWrong) {
  if (!have_backend("cuda")) return;
  const Folder folder;
  const std::string pipeline = "data/examples/" + GetParam() + ".toml";
  ASSERT_EQ(cli({"record", pipeline, "--skip", "defective", "-o", folder / "good.h5"}).status, 0);
  const Outcome same =
      cli({"verify", folder / "good.h5", "--trust", "--backend", "cuda", "--backend", "cuda-jit"});
  EXPECT_EQ(same.status, 0) << same.out << same.err;

  EXPECT_EQ(shell("cp \"$OLDPWD\"/data/examples/* . && sed -i 's/\"corrected\"/\"spare\"/; "
                  "s/\"defective\"/\"corrected\"/' *.toml",
                  folder / "")
                .status,
            0);
  const Outcome swapped =
      cli({"verify", folder / "good.h5", "--code", folder / (GetParam() + ".toml"), "--json", "-"});
  EXPECT_EQ(swapped.status, 1);
  EXPECT_THAT(disagreements(swapped.out), ElementsAre("corrected diverged new")) << swapped.err;
}

INSTANTIATE_TEST_SUITE_P(, TwinOnGpu,
                         testing::Values("block_race", "tile_halo", "half_pixel", "past_the_end",
                                         "fast_math", "float_accumulator", "thrust_scan",
                                         "unwritten_tail"),
                         [](const auto& test) { return test.param; });

TEST(RecordOnGpu, RefusesARace) {
  if (!have_backend("cuda")) return;
  const Folder folder;
  const Outcome outcome = cli({"record", "data/examples/block_race.toml", "-o", folder / "bad.h5"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("stage 'defective'"));
  EXPECT_THAT(folder.files(), testing::IsEmpty());
}

TEST(RecordOnGpu, KeepsTheEnvironmentAndVerifiesOnCuda) {
  if (!have_backend("cuda")) return;
  const Folder folder;
  cli({"record", ct_parallel, "--input", small_scan, "--backend", "cuda-jit", "-o",
       folder / "jit.h5"});
  const Outcome outcome = cli({"verify", folder / "jit.h5", "--json", "-"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["backend"]["name"], "cuda");
  const json& recorded = report["reference"]["environment"];
  EXPECT_EQ(recorded["code"], "JIT");
  for (const char* fact : {"device", "uuid", "driver", "runtime", "thrust", "cufft", "nvcc",
                           "nvcc flags", "compiler", "host"})
    EXPECT_NE(recorded.value(fact, ""), "") << fact;
}

TEST(SelftestOnGpu, PassesAndNamesTheCardAsTheDriversToolDoes) {
  if (!have_backend("cuda")) return;
  const Outcome outcome = cli({"selftest"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  const std::size_t at = outcome.out.find("GPU-");
  ASSERT_NE(at, std::string::npos);
  EXPECT_THAT(shell("nvidia-smi -L", ".").out, HasSubstr(outcome.out.substr(at + 4, 36)));
}

TEST(TapsOnGpu, SaveAndReplayPitchedArraysOnAStream) {
  if (!have_backend("cuda")) return;
  const Folder folder;
  ASSERT_EQ(shell("LOCKSTEP_TAPS=good tapped-imaging", folder / "").status, 0);
  const std::vector<double> smooth = values_of(load(folder / "good/003_diffused.npy"));
  const std::vector<double> normalised = values_of(load(folder / "good/005_normalised.npy"));
  const double mean = load(folder / "good/004_mean.npy").at(0);
  for (std::size_t i = 0; i < smooth.size(); ++i)
    ASSERT_NEAR(normalised.at(i), smooth[i] / mean, 1e-6) << i;

  // Another first picture shows that a replay does reach the device.
  save(folder / "good/000_picture.npy", random_array(image_spec({200, 301}), 1));
  const Outcome outcome = shell(
      "LOCKSTEP_REPLAY=good LOCKSTEP_TAPS=bad tapped-imaging --defect >&2; lockstep diff good bad "
      "--json -",
      folder / "");
  EXPECT_THAT(disagreements(outcome.out),
              ElementsAre("picture diverged", "diffused[0] diverged", "mean diverged"));
  EXPECT_THAT(read_text(folder / "bad/environment.txt"),
              testing::AllOf(HasSubstr("thrust = "), HasSubstr("uuid = GPU-")));
}

}  // namespace
}  // namespace lockstep::test
