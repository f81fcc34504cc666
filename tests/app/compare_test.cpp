#include <nlohmann/json.hpp>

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

  /// "ID VERDICT" for each stage that does not agree.
  Names blamed() {
    Names found;
    const json document = report();
    for (const json& stage : document["stages"]) {
      const auto verdict = stage["verdict"].get<std::string>();
      if (verdict != "identical" && verdict != "rounding")
        found.push_back(stage["id"].get<std::string>() + " " + verdict);
    }
    return found;
  }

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
  ASSERT_EQ(document["stages"].size(), 7);
  for (const json& stage : document["stages"]) {
    for (const char* field : {"id", "backend", "verdict", "basis", "max_abs_error", "relative_l2",
                              "worst_index", "elements_off"}) {
      EXPECT_TRUE(stage.contains(field)) << field;
    }
    EXPECT_EQ(stage["coverage"], 1);
    EXPECT_EQ(stage["verdict"], stage["basis"] == "exact" ? "identical" : "rounding");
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
