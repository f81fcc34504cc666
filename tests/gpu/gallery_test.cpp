// Every defect of data/examples is blamed with the right cause, and every twin passes.

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;

const std::map<std::string, std::string> causes{{"block_race", "race"},
                                                {"missing_sync", "race"},
                                                {"warp_in_step", "race"},
                                                {"uninitialised_shared", "uninitialised_shared"},
                                                {"uninitialised_scratch", "uninitialised_read"},
                                                {"past_the_end", "out_of_bounds_write"},
                                                {"unwritten_tail", "unwritten_output"},
                                                {"tile_halo", "period"},
                                                {"index_overflow", "index_overflow"},
                                                {"texture_interpolation", "texture_interpolation"},
                                                {"float_accumulator", "precision"},
                                                {"half_pixel", "shift"},
                                                {"thrust_initial_value", "truncation"},
                                                {"thrust_scan", "carry"},
                                                {"illegal_address", "illegal_address"},
                                                {"endless_loop", "hang"},
                                                {"overwritten_input", "input_overwritten"},
                                                {"stale_counter", "second_call"},
                                                {"old_architecture", "compiler"},
                                                {"fast_math", "fast_math"}};

std::string pipeline_of(const std::string& name) { return "data/examples/" + name + ".toml"; }

TEST(Gallery, EveryExampleIsTestedAndDocumented) {
  const std::string manual = read_text("docs/diagnose.md");
  for (const auto& entry : std::filesystem::directory_iterator("data/examples")) {
    if (entry.path().extension() != ".toml") continue;
    const std::string name = entry.path().stem();
    ASSERT_TRUE(causes.contains(name)) << name;
    EXPECT_THAT(manual, testing::ContainsRegex("`" + name + "`[^\n]*`" + causes.at(name) + "`"));
  }
}

class GalleryOnGpu : public testing::TestWithParam<std::pair<const std::string, std::string>> {};

TEST_P(GalleryOnGpu, IsDiagnosedAndReproduced) {
  if (!have_backend("cuda")) return;
  const auto& [name, cause] = GetParam();
  if (name == "warp_in_step" && !find_cuda_program("compute-sanitizer"))
    GTEST_SKIP() << "only racecheck shows this race";
  const Folder folder;
  const Outcome outcome =
      cli({"diagnose", pipeline_of(name), "--json", "-", "--repro", folder / "repro", "--timeout",
           cause == "hang" ? "5" : "60", "--backend", cause == "compiler" ? "cuda-jit" : "cuda"});
  ASSERT_EQ(outcome.status, 1) << outcome.err;
  const json report = json::parse(outcome.out);
  EXPECT_THAT(report["stages"][0]["verdict"], testing::AnyOf("identical", "rounding"))
      << report["stages"][0];
  EXPECT_EQ(report["first_divergence"], "defective");
  EXPECT_EQ(report["diagnosis"]["cause"], cause) << outcome.err;
  EXPECT_EQ(report["diagnosis"]["reproducer"]["still_fails"], true) << outcome.err;
  if (report["stages"][1]["verdict"] != "failed") return;
  EXPECT_EQ(cli({"compare", pipeline_of("tile_halo"), "--until", "corrected"}).status, 0)
      << "the GPU did not recover";
}

INSTANTIATE_TEST_SUITE_P(, GalleryOnGpu, testing::ValuesIn(causes),
                         [](const auto& test) { return test.param.first; });

class RaceOnGpu : public testing::TestWithParam<std::string> {};

TEST_P(RaceOnGpu, IsCaughtInTwentyComparisonsOfTwenty) {
  if (!have_backend("cuda")) return;
  for (int attempt = 0; attempt < 20; ++attempt) {
    const Outcome outcome = cli({"compare", pipeline_of(GetParam())});
    ASSERT_THAT(outcome.out, testing::HasSubstr("First divergence: defective\n"))
        << "comparison " << attempt;
  }
}

INSTANTIATE_TEST_SUITE_P(, RaceOnGpu, testing::Values("block_race", "missing_sync", "warp_in_step"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lockstep::test
