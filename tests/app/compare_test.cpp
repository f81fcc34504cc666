#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tests/support/arrays.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class CompareCommand : public testing::Test {
 protected:
  Outcome compare(const std::string& backend, const Names& more = {}) {
    Names arguments =
        with_option({"compare", ct_parallel, "--backend", backend, "--json", folder_ / "r.json"},
                    "--input", inputs_);
    arguments.insert(arguments.end(), more.begin(), more.end());
    return cli(arguments);
  }

  json report() { return json::parse(read_text(folder_ / "r.json")); }

  Names blamed() { return disagreements(read_text(folder_ / "r.json")); }

  Folder folder_;
  Names inputs_ = save_small_scan(folder_);
};

TEST_F(CompareCommand, ABackendThatRoundsDifferentlyAgrees) {
  const Outcome outcome = compare(test_worker());
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("Every stage agrees."));
  const json document = report();
  EXPECT_EQ(document["format"], 1);
  EXPECT_EQ(document["backend"]["environment"]["backend"], "reordered");
  EXPECT_EQ(document["reference"]["name"], "cpu64");
  ASSERT_EQ(document["stages"].size(), 10);
  for (const json& stage : document["stages"]) {
    for (const char* field : {"id", "backend", "verdict", "basis", "max_abs_error", "relative_l2",
                              "worst_index", "elements_off"}) {
      EXPECT_TRUE(stage.contains(field)) << field;
    }
    EXPECT_EQ(stage["coverage"], 1);
    // With a steady beam and an upright axis, two stages leave the scan as it is.
    const bool idle = stage["id"] == "remove_beam_decay" || stage["id"] == "align_axis";
    EXPECT_EQ(stage["verdict"], stage["basis"] == "exact" || idle ? "identical" : "rounding");
  }
}

TEST_F(CompareCommand, RequireIdenticalFailsOnRounding) {
  EXPECT_EQ(compare(test_worker(), {"--reference", "cpu", "--require", "identical"}).status, 1);
  EXPECT_EQ(compare("cpu", {"--reference", "cpu", "--require", "identical"}).status, 0);
}

TEST_F(CompareCommand, LocatesOneWrongElement) {
  compare(test_worker("backproject:element"));
  const json stage = report()["stages"].back();
  EXPECT_EQ(stage["elements_off"], 1);
  EXPECT_EQ(stage["worst_index"], json::array({2, 13, 68}));  // 5/7 of the way through 3 x 96 x 96.
}

TEST_F(CompareCommand, ACrashIsAVerdictAndLaterStagesAreStillJudged) {
  const Outcome outcome = compare(test_worker("minus_log:crash"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("Segmentation fault"));
  EXPECT_THAT(blamed(), ElementsAre("minus_log failed"));
  EXPECT_TRUE(report()["stages"][2]["max_abs_error"].is_null());
}

TEST_F(CompareCommand, AHangIsAVerdict) {
  const Outcome outcome = compare(test_worker("minus_log:hang " + folder_ / "mark"),
                                  {"--timeout", "2", "--until", "minus_log"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("no progress for 2 s"));
  EXPECT_THAT(blamed(), ElementsAre("minus_log failed"));
  EXPECT_TRUE(eventually([&] { return processes_with(folder_ / "mark").empty(); }));
}

TEST_F(CompareCommand, RunningOutOfMemoryIsNoVerdict) {
  const Outcome outcome = compare(test_worker("fbp_filter:memory"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("out of host memory"));
  EXPECT_THAT(blamed(), ElementsAre("fbp_filter inconclusive"));
}

TEST_F(CompareCommand, WhatAStagePrintsReachesStandardError) {
  const Outcome outcome = compare(test_worker("minus_log:print"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("printed by a stage"));
}

TEST_F(CompareCommand, NeverPassesWithTheGpuUnused) {
  const Outcome outcome = cli({"compare", ct_plain}, "export CUDA_VISIBLE_DEVICES=-1");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("--backend cpu compares the two CPU precisions"));
}

TEST_F(CompareCommand, SeveralBackendsMakeOneTable) {
  const Outcome outcome = compare(test_worker("backproject:half"),
                                  {"--backend", "cpu", "--backend", test_worker("minus_log:half")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, testing::ContainsRegex(
                               "flat_field +rounding[^\n]+rounding[^\n]+rounding[^\n]+A = C\n"));
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("> +minus_log +rounding[^\n]+rounding[^\n]+diverged"));
  const json document = report();
  EXPECT_EQ(document["first_divergence"], "minus_log");
  EXPECT_EQ(document["backend"]["name"], test_worker("minus_log:half"));
  EXPECT_EQ(document["backends"][0]["first_divergence"], "recon");
  EXPECT_EQ(document["stages"].size(), 30);
  EXPECT_EQ(document["stages"][10]["backend"], "cpu");
}

TEST_F(CompareCommand, AnUnavailableBackendAmongSeveralIsNoPass) {
  const Outcome outcome = compare("worker:false", {"--backend", "cpu", "--until", "flat_field"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("A: worker:false is unavailable"));
  EXPECT_EQ(compare("worker:false",
                    {"--backend", test_worker("flat_field:half"), "--until", "flat_field"})
                .status,
            1);
  EXPECT_THAT(
      cli({"run", ct_plain, "-o", folder_ / "x.npy", "--backend", "cpu", "--backend", "cpu64"}).err,
      HasSubstr("must have one precision"));
}

TEST_F(CompareCommand, AWorkerIsReachedThroughAPlainByteStream) {
  // Like ssh, it runs a command line elsewhere, between pipes that pass no descriptors and cut the
  // stream anywhere.
  const std::string ssh = folder_.write(
      "ssh", "shift; cd /; dd bs=997 status=none | env -i sh -c \"$*\" | dd bs=4001 status=none\n");
  const std::string worker = fmt::format("worker:sh {} gpuhost {} --backend cpu", ssh,
                                         (installation().programs() / "lockstep-worker").string());
  const Outcome outcome = cli({"compare", ct_plain, "--select", "row=7:9", "--backend", worker,
                               "--reference", "cpu", "--require", "identical", "--repeat", "1"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Every stage is identical."));
}

class Planted : public CompareCommand, public testing::WithParamInterface<PlantedDefect> {};

TEST_P(Planted, DefectIsBlamedOnItsStageAlone) {
  const Outcome outcome = compare(test_worker(GetParam().defect));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("First divergence: " + GetParam().id + "\n"));
  EXPECT_EQ(report()["first_divergence"], GetParam().id);
  EXPECT_THAT(blamed(), ElementsAre(GetParam().id + " diverged"));
}

INSTANTIATE_TEST_SUITE_P(, Planted, testing::ValuesIn(planted_defects()),
                         [](const auto& test) { return test_name(test.param.defect); });

}  // namespace
}  // namespace lockstep::test
