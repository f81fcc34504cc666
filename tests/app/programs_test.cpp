// check and capture, with the real watcher in a program that runs on the emulator.

#include <csignal>

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Emulated : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program())) GTEST_SKIP() << "the watcher was not built";
  }

  static Path program() { return Installation::of_this_program().programs() / "lockstep-emulated"; }
  static std::string setup() {
    return "export LD_LIBRARY_PATH=" +
           shell_word(Installation::of_this_program().modules() / "tests/emulator");
  }
  static Names watching(Names words, const Names& scenes) {
    words.insert(words.end(), {"--", program()});
    words.insert(words.end(), scenes.begin(), scenes.end());
    return words;
  }

  Outcome check(const Names& scenes) {
    return cli(watching({"check", "--timeout", "1.2", "--json", folder_ / "report.json"}, scenes),
               setup());
  }
  Outcome capture(const std::string& name, const Names& scenes, Names options = {},
                  const std::string& more = "") {
    options.insert(options.begin(), {"capture", "-o", folder_ / name});
    return cli(watching(options, scenes), setup() + more);
  }
  Outcome diff(Names options = {}) {
    options.insert(options.begin(),
                   {"diff", folder_ / "good", folder_ / "bad", "--json", folder_ / "report.json"});
    return cli(options, setup());
  }
  json report() { return json::parse(read_text(folder_ / "report.json")); }
  json first_divergence() {
    const json all = report();
    for (const json& stage : all["stages"]) {
      if (stage["verdict"] == "diverged" || stage["verdict"] == "failed") return stage;
    }
    return json::object();
  }

  Folder folder_;
};

/// Each scene has the reason for which some of its launches are not judged, if there is one.
class SoundScene : public Emulated,
                   public testing::WithParamInterface<std::pair<std::string, std::string>> {};

TEST_P(SoundScene, RaisesNoAlarmAndKeepsItsOutput) {
  const auto& [scene, reason] = GetParam();
  const Outcome alone = RunningProgram("lockstep-emulated", {scene}, setup()).wait();
  const Outcome checked = check({scene});
  EXPECT_EQ(checked.status, 0) << checked.err;
  EXPECT_EQ(checked.out, alone.out);
  const json unjudged = report()["launches"]["not_judged"];
  EXPECT_EQ(unjudged.empty() ? "" : unjudged.begin().key(), reason);
  EXPECT_EQ(capture("good", {scene}, {"--timeout", "1.2"}).out, alone.out);
  capture("bad", {scene}, {"--timeout", "1.2"}, " BACKWARDS=1");
  const Outcome compared = diff();
  EXPECT_EQ(compared.status, 0) << compared.out << compared.err;
}

const std::vector<std::pair<std::string, std::string>> sound_scenes{{"plain", ""},
                                                                    {"in-place", ""},
                                                                    {"indirect", ""},
                                                                    {"atomics", ""},
                                                                    {"appends", ""},
                                                                    {"cancels", ""},
                                                                    {"pageable", "host memory"},
                                                                    {"disguised-graph", "graph"},
                                                                    {"slow-graph", "cooperating"},
                                                                    {"managed", "unreachable"},
                                                                    {"heap", "effects"},
                                                                    {"retries", "failed"},
                                                                    {"scratch", ""},
                                                                    {"padding", ""},
                                                                    {"graph", ""},
                                                                    {"threads", ""},
                                                                    {"disguised", "unreachable"},
                                                                    {"prints", "effects"},
                                                                    {"cooperates", "cooperating"},
                                                                    {"pinned", "host memory"},
                                                                    {"huge", "size"}};

INSTANTIATE_TEST_SUITE_P(All, SoundScene, testing::ValuesIn(sound_scenes),
                         [](const auto& scene) { return test_name(scene.param.first); });

struct Defect {
  std::string scene;
  std::string kernel;
  std::string cause;
};

class FaultyScene : public Emulated, public testing::WithParamInterface<Defect> {};

TEST_P(FaultyScene, IsNamedWithItsLine) {
  const auto& [scene, kernel, cause] = GetParam();
  const Outcome checked = check({"plain", "scratch", scene, "atomics"});
  ASSERT_EQ(checked.status, 1) << checked.err;
  const json first = first_divergence();
  EXPECT_EQ(first["id"], kernel);
  EXPECT_EQ(first["launch"]["cause"], cause);
  const Names place = split(split(first["launch"]["site"].get<std::string>(), ' ').front(), ':');
  ASSERT_THAT(place.front(), testing::EndsWith("tests/emulator/program.cpp"));
  if (scene == "graph-race") return;  // Its line is that of the graph's launch.
  EXPECT_THAT(split(read_text(place.front()), '\n').at(std::stoul(place.back()) - 1),
              HasSubstr("__launch(" + kernel));
}

const std::vector<Defect> faulty_scenes{{"race", "race", "race"},
                                        {"race-in-struct", "race_in_struct", "race"},
                                        {"race-in-a-sum", "race_in_struct", "race"},
                                        {"race-before-a-gap", "race_in_struct", "race"},
                                        {"shuffles", "shuffle", "race"},
                                        {"early-read", "read_early", "race"},
                                        {"reused-scratch", "read_early_sometimes", "race"},
                                        {"graph-race", "race", "race"},
                                        {"never-cleared", "increment", "uninitialised_read"},
                                        {"shared", "sum_shared", "uninitialised_shared"},
                                        {"past-the-end", "scale", "out_of_bounds_write"},
                                        {"reads-past-the-end", "scale", "out_of_bounds_read"},
                                        {"tail", "scale", "unwritten_output"},
                                        {"tail-is-read", "scale", "unwritten_output"},
                                        {"spoils", "spoil", "input_overwritten"},
                                        {"counter", "count_blocks", "second_call"},
                                        {"refused", "increment", "error"},
                                        {"crash", "crash", "illegal_address"},
                                        {"hang", "spin", "hang"}};

INSTANTIATE_TEST_SUITE_P(All, FaultyScene, testing::ValuesIn(faulty_scenes),
                         [](const auto& defect) { return test_name(defect.param.scene); });

TEST_F(Emulated, TheProgramKeepsItsStatusArgumentsAndEnvironment) {
  EXPECT_EQ(check({"plain", "exits"}).status, 7);
  EXPECT_EQ(capture("good", {"exits"}).status, 7);
  const Outcome echoed =
      cli({"check", "--", "sh", "-c", "echo \"$OMP_PROC_BIND.$OMP_WAIT_POLICY\" \"$@\"", "sh",
           "--help", "--", "-o"},
          "export OMP_PROC_BIND=true; unset OMP_WAIT_POLICY");
  EXPECT_EQ(echoed.out, "true. --help -- -o\n");
  EXPECT_EQ(echoed.status, 3);
  EXPECT_THAT(echoed.err, HasSubstr("launched no kernel"));
}

TEST_F(Emulated, ChildProcessesAreWatched) {
  const std::string script = shell_word(program()) + " plain; " + shell_word(program()) + " race";
  EXPECT_EQ(
      cli({"check", "--json", folder_ / "report.json", "--", "sh", "-c", script}, setup()).status,
      1);
  EXPECT_EQ(report()["launches"]["all"], 6);
  EXPECT_EQ(report()["iteration"], 9);
}

TEST_F(Emulated, AnotherProfilerIsNamed) {
  const Outcome outcome = cli(watching({"check"}, {"plain"}), setup() + " EMULATE_PROFILER=1");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("one profiler or debugger at a time"));
}

TEST_F(Emulated, AProcessThatWasNotSeenToItsEndIsNoPass) {
  for (const char* script : {"$0 plain; EMULATE_PROFILER=1 $0 race",
                             "$0 plain; $0 plain hang >/dev/null 2>&1 & sleep 0.5"})
    EXPECT_EQ(cli({"check", "--timeout", "4", "--", "sh", "-c", script, program()}, setup()).status,
              3)
        << script;
}

TEST_F(Emulated, AResultInManagedMemoryIsNoScratch) {
  capture("good", {"managed"});
  capture("bad", {"managed"}, {}, " WRONG=1");
  EXPECT_EQ(diff().status, 1);
  EXPECT_EQ(first_divergence()["id"], "Reduce");
}

TEST_F(Emulated, NothingIsOverwrittenOrLeftBehind) {
  EXPECT_EQ(capture("good", {"plain"}).status, 0);
  EXPECT_THAT(capture("good", {"plain"}).err, HasSubstr("is not an empty folder"));
  const Outcome missing = cli({"capture", "-o", folder_ / "bad", "--", folder_ / "absent"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("cannot start"));
  EXPECT_EQ(folder_.files(), Names{"good"});
}

TEST_F(Emulated, AFullDiskIsReportedAndLeavesTheProgramAlone) {
  const Outcome outcome = cli({"capture", "-o", folder_ / "good", "--", "sh", "-c",
                               "trap '' XFSZ; ulimit -f 16; $0 plain in-place graph", program()},
                              setup());
  EXPECT_EQ(outcome.status, 2) << outcome.err;
  EXPECT_THAT(outcome.err,
              testing::AllOf(HasSubstr("File too large"), HasSubstr("exited with status 0")));
}

TEST_F(Emulated, AKilledProgramLeavesItsStepsUpToThen) {
  capture("good", {"plain", "plain"});
  EXPECT_EQ(capture("bad", {"plain", "killed"}).status, 128 + SIGKILL);
  EXPECT_THAT(cli({"info", folder_ / "bad"}).out,
              testing::ContainsRegex("\n8 +scale.*killed by signal 9"));
  EXPECT_EQ(diff().status, 1);
  EXPECT_EQ(first_divergence()["id"], "end");
}

TEST_F(Emulated, ThreadsMayRunInAnotherOrder) {
  capture("good", {"threads"});
  capture("bad", {"threads"}, {}, " BACKWARDS=1");
  EXPECT_EQ(diff().status, 0);
  EXPECT_EQ(report()["verdict"], "identical");
}

TEST_F(Emulated, LackingValuesAreCapturedAgainWhenAsked) {
  capture("good", {"plain"}, {"--max-size", "0"});
  capture("bad", {"rounded"}, {"--max-size", "0"});
  const Outcome first = diff();
  EXPECT_EQ(first.status, 3);
  EXPECT_THAT(first.out,
              HasSubstr("bad-2 --max-size 0 --keep 3-4 -- " + program().string() + " rounded"));
  EXPECT_EQ(diff({"--require", "identical"}).status, 1);
  EXPECT_EQ(diff({"--rerun"}).status, 0);
  EXPECT_EQ(report()["verdict"], "rounding");
}

TEST_F(Emulated, ASampleShowsAGrossError) {
  capture("good", {"plain"}, {"--max-size", "0"});
  capture("bad", {"wrong-gain"}, {"--max-size", "0"});
  EXPECT_EQ(diff().status, 1);
  EXPECT_EQ(first_divergence()["launch"]["number"], 3);
  EXPECT_LT(first_divergence()["coverage"], 1);
}

TEST_F(Emulated, DriftElsewhereHidesNoDefect) {
  capture("good", {"rounded", "plain"});
  capture("bad", {"plain", "slightly-wrong"});
  EXPECT_EQ(diff().status, 1);
  EXPECT_EQ(first_divergence()["launch"]["inputs"], "identical");
}

TEST_F(Emulated, ACrashedLaunchCanBeExtracted) {
  capture("bad", {"crash"});
  const Outcome outcome =
      cli({"extract", folder_ / "bad", "--launch", "3", "-o", folder_ / "stage"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(read_text(folder_ / "stage/pipeline.toml"), HasSubstr(R"({ in_place = "input" })"));
}

TEST_F(Emulated, TenThousandLaunchesTakeLittleRoom) {
  EXPECT_EQ(capture("good", {"many"}, {"--max-size", "0"}).status, 0);
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder_ / "good"))
    bytes += file.file_size();
  EXPECT_LT(bytes, 20'000'000);
}

}  // namespace
}  // namespace lockstep::test
