#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tests/app/scale.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Sampling, StartsNoSecondWorkerAndMixesNoKinds) {
  const Folder folder;
  const std::string noted = fmt::format("worker:echo >>{}; exec {}", shell_word(folder / "starts"),
                                        test_worker().substr(7));
  const Names job{"run",
                  "data/pipelines/ct-iterative.toml",
                  "--input",
                  "scan=sample:ct-parallel-12x2x17",
                  "--set",
                  "recon.iterations=2",
                  "--set",
                  "geometry.beam=parallel",
                  "--check",
                  "-o",
                  folder / "out.h5",
                  "--backend",
                  noted};
  const Outcome outcome = cli(job);
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(read_text(folder / "starts"), "\n");
  EXPECT_THAT(cli(job + Names{"--backend", "cpu"}).err, HasSubstr("one kind of backend"));
}

TEST(Sampling, PassesAHealthyBackendAndStatesItsCoverage) {
  const Folder folder;
  const Outcome outcome =
      cli(tall_scan("run") + Names{"--check", "--parts", "0", "--backend", test_worker(), "-o",
                                   folder / "out.h5", "--json", "-"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_DOUBLE_EQ(nlohmann::json::parse(outcome.out)["check"]["stages"].back()["coverage"],
                   2.0 / 45);
  EXPECT_THAT(outcome.err, HasSubstr("4.44%"));
  for (const auto& [name, input] :
       {std::pair("cone", "cone-40x47x49"), {"phase", "phase-40x45x65"}}) {
    const Outcome cut = cli({"compare", fmt::format("data/pipelines/ct-{}.toml", name), "--input",
                             fmt::format("scan=sample:ct-{}", input), "--sample", "--memory",
                             "1900kB", "--backend", test_worker()});
    EXPECT_EQ(cut.status, 0) << cut.out << cut.err;
  }
}

TEST(Sampling, BlamesTheStageWithTheDefect) {
  for (const auto& [defect, blamed] :
       {std::pair("remove_outliers:border", "remove_outliers diverged"),
        {"fbp_filter:half", "fbp_filter diverged"},
        {"find_axis:element", "center diverged"},
        {"backproject:angle", "recon diverged"},
        {"backproject:crash", "recon failed"}}) {
    for (const char* memory : {"1GB", "1500kB"}) {
      const Outcome outcome =
          cli(tall_scan("compare") + Names{"--sample", "--memory", memory, "--backend",
                                           test_worker(defect), "--json", "-"});
      EXPECT_EQ(outcome.status, 1) << outcome.err;
      EXPECT_THAT(disagreements(outcome.out), ElementsAre(blamed)) << memory;
    }
  }
}

TEST(Sampling, NeverPassesWithoutTheGpu) {
  const Folder folder;
  EXPECT_EQ(cli(tall_scan("run") + Names{"--check", "-o", folder / "out.h5"},
                "export CUDA_VISIBLE_DEVICES=")
                .status,
            3);
  EXPECT_THAT(folder.files(), testing::IsEmpty());
}

}  // namespace
}  // namespace lockstep::test
