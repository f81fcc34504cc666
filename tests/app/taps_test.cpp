#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Taps : public testing::Test {
 protected:
  Outcome sh(const std::string& script) { return shell(script, folder_ / ""); }
  Outcome diff(const std::string& arguments) { return sh("lockstep diff --json - " + arguments); }

  void SetUp() override { ASSERT_EQ(sh("LOCKSTEP_TAPS=good lockstep-tapped").status, 0); }

  Folder folder_;
};

TEST_F(Taps, DoNothingUnlessAsked) {
  EXPECT_EQ(sh("lockstep-tapped misuse && LOCKSTEP_TAPS= lockstep-tapped").status, 0);
  EXPECT_THAT(folder_.files(), ElementsAre("good"));
}

TEST_F(Taps, AreWhatNumPyWouldSave) {
  EXPECT_EQ(sh("ls -A good").out,
            "000_counts.npy\n001_step.npy\n002_step.npy\n003_step.npy\n004_squared.npy\n005_sum_"
            "total.npy\nenvironment.txt\n");
  EXPECT_EQ(python(R"(
import numpy, os
os.mkdir('numpy')
for name in sorted(os.listdir('good'))[:-1]:
    numpy.save('numpy/' + name[2:], numpy.load('good/' + name))
counts = numpy.load('good/000_counts.npy')
print(counts.dtype, counts.shape, counts[0, 1, 2]))",
                   folder_ / ""),
            "uint16 (1, 20, 31) 109\n");
  EXPECT_EQ(json::parse(diff("good numpy").out)["verdict"], "identical");
  const Outcome replay = sh("LOCKSTEP_REPLAY=numpy LOCKSTEP_TAPS=bad lockstep-tapped wrong");
  EXPECT_EQ(replay.err, "");
  EXPECT_EQ(replay.out, sh("lockstep-tapped").out);
}

TEST_F(Taps, OtherRoundingIsADifferenceButNoDivergence) {
  sh("LOCKSTEP_TAPS=bad lockstep-tapped reordered");
  const Outcome outcome = diff("good bad");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(json::parse(outcome.out)["first_difference"], "step");
  EXPECT_THAT(outcome.err, HasSubstr("First difference in bits: step[0]\nEvery tap agrees."));
  EXPECT_EQ(diff("good bad --require identical").status, 1);
}

TEST_F(Taps, ADefectIsFoundInItsTurnOfTheLoop) {
  sh("LOCKSTEP_TAPS=bad lockstep-tapped wrong");
  const Outcome outcome = diff("good bad");
  EXPECT_EQ(outcome.status, 1);
  const json report = json::parse(outcome.out);
  EXPECT_EQ(report["first_divergence"], "step");
  EXPECT_EQ(report["iteration"], 1);
  EXPECT_EQ(report["stages"][2]["worst_index"], json::array({5, 7}));
  EXPECT_EQ(report["stages"][2]["elements_off"], 1);
  EXPECT_EQ(disagreements(outcome.out).size(), 4);
}

TEST_F(Taps, AReplayBlamesOneStepAlone) {
  sh("LOCKSTEP_REPLAY=good LOCKSTEP_TAPS=bad lockstep-tapped wrong");
  const Outcome outcome = diff("good bad");
  EXPECT_THAT(disagreements(outcome.out), ElementsAre("step[1] diverged"));
  EXPECT_THAT(outcome.err, HasSubstr("replay  (none)  ->  good"));
}

TEST_F(Taps, MissingExtraAndReshapedOnesAreReported) {
  sh("LOCKSTEP_TAPS=bad lockstep-tapped short; cp good/004_squared.npy bad/000_counts.npy; cp "
     "good/001_step.npy bad/003_new.npy");
  EXPECT_THAT(disagreements(diff("good bad").out),
              ElementsAre("counts reshaped", "new extra", "step[2] missing", "squared diverged",
                          "sum_total diverged"));
  EXPECT_THAT(disagreements(diff("bad good").out), testing::Contains("step[2] extra"));
  EXPECT_THAT(sh("LOCKSTEP_REPLAY=bad LOCKSTEP_TAPS=again lockstep-tapped").err,
              testing::AllOf(HasSubstr("counts is not replayed: the good run's has another type"),
                             HasSubstr("step is not replayed: the good run has no more")));
}

TEST_F(Taps, AreOrderedByNumberAndALongSeriesIsAbridged) {
  sh("mkdir a b; for i in $(seq 950 1050); do cp good/001_step.npy a/${i}_x.npy; done; cp a/* b; "
     "cp good/002_step.npy b/1000_x.npy");
  const Outcome outcome = diff("a b");
  EXPECT_THAT(disagreements(outcome.out), ElementsAre("x[50] diverged"));
  EXPECT_THAT(outcome.err, HasSubstr("97 more have the verdict"));
}

TEST_F(Taps, NeverOverwriteARunOrFailInSilence) {
  for (const auto& [script, message] :
       {std::pair("LOCKSTEP_TAPS=good lockstep-tapped wrong", "already holds taps"),
        {"LOCKSTEP_TAPS=a/b lockstep-tapped", "No such file"},
        {"LOCKSTEP_TAPS=c lockstep-tapped misuse", "counts: its type must be"},
        {"LOCKSTEP_REPLAY=good lockstep-tapped", "needs LOCKSTEP_TAPS too"},
        {"LOCKSTEP_REPLAY=absent LOCKSTEP_TAPS=d lockstep-tapped", "absent: No such file"},
        {"trap '' XFSZ; ulimit -f 1; LOCKSTEP_TAPS=e lockstep-tapped", "File too large"},
        {"mkdir f; lockstep diff good f", "f holds no taps"},
        {"cp good/001_step.npy f/step.npy; lockstep diff good f", "is not named as a tap is"},
        {"lockstep diff good good/001_step.npy", "only with another folder"},
        {"lockstep diff good good --json good/001_step.npy", "it is an input"}}) {
    const Outcome outcome = sh(script);
    EXPECT_EQ(outcome.status, 2) << script;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(sh("ls e").out, "environment.txt\n");
}

TEST_F(Taps, ArraysOfAnyFormatAreCompared) {
  const Array image = random_array(image_spec({1, 30, 40}), 1);
  save(folder_ / "a.h5", image);
  save(folder_ / "b.tif", with_values(image, {{45, 2}}));
  EXPECT_EQ(json::parse(diff("a.h5 b.tif").out)["stages"][0]["worst_index"],
            json::array({0, 1, 5}));
  EXPECT_THAT(disagreements(diff("a.h5 b.tif --tolerance 2").out), IsEmpty());
  EXPECT_THAT(disagreements(diff("a.h5:data good/001_step.npy").out),
              ElementsAre("array reshaped"));
}

TEST_F(Taps, AreComparedWithoutHoldingThemInMemory) {
  python(R"(
import numpy, os
for run in 'ab':
    os.mkdir(run)
    array = numpy.lib.format.open_memmap(run + '/0_x.npy', 'w+', 'f8', (2, 5000, 5000))
    array[1, 4321, 17] = ord(run))",
         folder_ / "");
  // Each array takes 400 MB.
  const Outcome outcome =
      cli_within(300'000'000, {"diff", folder_ / "a", folder_ / "b", "--json", "-"});
  EXPECT_EQ(json::parse(outcome.out)["stages"][0]["worst_index"], json::array({1, 4321, 17}));
}

}  // namespace
}  // namespace lockstep::test
