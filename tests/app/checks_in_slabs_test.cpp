#include <nlohmann/json.hpp>

#include "core/verify/compare/slab_verdict.hpp"
#include "tests/app/scale.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ChecksInSlabs : public testing::TestWithParam<std::string> {
 protected:
  /// Expects a check in slabs to give every stage the verdict and the figures that a whole one
  /// does.
  static json expect_same_report(const Names& check, const std::string& memory,
                                 double slack = 1e-3) {
    const Outcome whole = cli(check + Names{"--json", "-"});
    const Outcome cut = cli(check + Names{"--json", "-", "--memory", memory});
    EXPECT_THAT(whole.err, Not(HasSubstr(" slabs along ")));
    EXPECT_THAT(cut.err, HasSubstr(" slabs along "));
    EXPECT_EQ(cut.status, whole.status) << cut.err;
    const json expected = json::parse(whole.out).at("stages");
    json stages = json::parse(cut.out).at("stages");
    for (std::size_t i = 0; i < expected.size(); ++i) {
      SCOPED_TRACE(expected[i].at("id").get<std::string>());
      for (const char* field :
           {"verdict", "basis", "coverage", "warnings", "elements_off", "repeats"})
        EXPECT_EQ(stages.at(i).at(field), expected[i].at(field)) << field;
      for (const char* field : {"relative_l2", "max_abs_error", "drift"}) {
        const json& value = expected[i].at(field);
        EXPECT_EQ(stages.at(i).at(field).is_null(), value.is_null()) << field;
        if (value.is_null()) continue;
        EXPECT_NEAR(stages.at(i).at(field).get<double>(), value.get<double>(),
                    slack * value.get<double>())
            << field;
      }
    }
    return stages;
  }

  static Names on_backend() { return {"--backend", GetParam()}; }

  Folder folder_;
  const std::string blur_ = folder_.write("blur.toml", R"(format = 1
    inputs = {image = "sample:waves-40x50x60"}
    stage = [{kind = "gaussian", input = "image", sigma = 1, dimensions = 3}, {kind = "median"}])");
};

TEST_P(ChecksInSlabs, CompareAsAWholeDoes) {
  if (!have_backend(GetParam())) return;
  expect_same_report(tall_scan("compare") + on_backend(), "8MB");
  expect_same_report(Names{"compare", blur_} + on_backend(), "5MB");
  expect_same_report(
      Names{"compare", "data/pipelines/ct-cone.toml", "--input", "scan=sample:ct-cone-40x47x49"} +
          on_backend(),
      "5MB", 0.5);
}

TEST_P(ChecksInSlabs, RecordWhatVerifiesBitForBit) {
  if (!have_backend(GetParam())) return;
  const Names record =
      Names{"record", "data/pipelines/ct-cone.toml", "--input", "scan=sample:ct-cone-40x47x49"} +
      on_backend();
  const std::string whole = folder_ / "whole.h5";
  const std::string cut = folder_ / "cut.h5";
  ASSERT_EQ(cli(record + Names{"-o", whole}).status, 0);
  ASSERT_EQ(cli(record + Names{"-o", cut, "--memory", "5MB"}).status, 0);
  // The recorded slabs are used again, though there is memory for more.
  const Outcome again = cli({"verify", cut, "--require", "identical"});
  EXPECT_EQ(again.status, 0) << again.out;
  EXPECT_THAT(again.out, HasSubstr(" slabs along z"));
  EXPECT_EQ(cli({"verify", whole, "--memory", "5MB"}).status, 0);
  EXPECT_EQ(cli({"diff", whole, cut}).status, 0);
  // Other slabs may change the last bits, for which no backend is to blame.
  EXPECT_NE(cli({"verify", whole, "--memory", "5MB", "--require", "identical"}).status, 1);
}

INSTANTIATE_TEST_SUITE_P(, ChecksInSlabs, testing::Values("cpu", "cuda"),
                         [](const auto& of) { return of.param; });

using CheckInSlabs = ChecksInSlabs;

TEST_F(CheckInSlabs, HoldsAToleranceToTheLargestValueOfTheWhole) {
  const Names check{"compare", blur_, "--backend", "cpu", "--set", "gaussian.tolerance=1e-3"};
  const json whole = json::parse(cli(check + Names{"--json", "-"}).out).at("stages").at(0);
  const json cut = expect_same_report(check, "5MB").at(0);
  EXPECT_EQ(cut.at("error_over_limit"), whole.at("error_over_limit"));
  EXPECT_EQ(cut.at("worst_index"), whole.at("worst_index"));
}

TEST_F(CheckInSlabs, NamesADefectAndJudgesTheStagesAfterIt) {
  for (const auto& [fault, verdict] : {std::pair("element", "diverged"), {"crash", "failed"}}) {
    const std::string page = folder_ / "report.html";
    const Outcome cut = cli({"compare", blur_, "--memory", "5MB", "--json", "-", "--html", page,
                             "--backend", test_worker(std::string("gaussian:") + fault)});
    EXPECT_EQ(cut.status, 1) << cut.err;
    EXPECT_THAT(disagreements(cut.out), ElementsAre(HasSubstr(std::string("gaussian ") + verdict)));
    EXPECT_THAT(read_text(page), HasSubstr("data:image/png"));
  }
}

TEST_F(CheckInSlabs, NamesADefectAmongSlabsWhoseLastBitsDiffer) {
  const std::string file = folder_ / "b.h5";
  ASSERT_EQ(cli({"record", blur_, "--backend", "cpu", "-o", file}).status, 0);

  const Outcome cut = cli({"verify", file, "--memory", "5MB", "--require", "identical", "--backend",
                           test_worker("gaussian:element")});
  EXPECT_EQ(cut.status, 1) << cut.out;
  EXPECT_THAT(cut.out, HasSubstr("The new result is wrong"));
}

TEST(MergedParts, SpeakOfARealDivergenceBeforeAChangeOfLastBits) {
  const auto part = [](const char* basis, double excess) {
    StageReport report;
    report.judgement = {.verdict = Verdict::diverged, .basis = basis, .error_over_limit = excess};
    report.elements_checked = report.unwritten = 1;
    return report;
  };
  StageReport all;
  for (const auto& one :
       {part(same_bits_basis, INFINITY), part("envelope", 9), part(same_bits_basis, INFINITY)})
    merge_part(all, one);
  EXPECT_EQ(all.judgement.basis, "envelope");
  EXPECT_EQ(all.unwritten, 3);
}

TEST_F(CheckInSlabs, CarriesOnAfterTheReferenceCrashes) {
  const Outcome cut =
      cli({"compare", blur_, "--backend", "cpu", "--memory", "5MB", "--json", "-", "--set",
           "gaussian.tolerance=1e-3", "--reference", test_worker("gaussian:crash")});
  EXPECT_THAT(disagreements(cut.out), ElementsAre(HasSubstr("gaussian failed")));
}

TEST_F(CheckInSlabs, SweepsTablesWhoseLengthTheDataDecides) {
  const std::string count = folder_.write("count.toml", R"(format = 1
    inputs = {image = "sample:waves-40x100x120"}
    stage = [{kind = "threshold", input = "image", level = 0.5}, {kind = "label"},
             {kind = "gaussian", input = "image", sigma = 3},
             {kind = "regions", labels = "label", count = "@label.count"}])");
  const Names sweep{"run", count, "--backend", "cpu", "--sweep", "gaussian.sigma=2,3"};
  const Outcome whole = cli(sweep + Names{"-o", folder_ / "whole.h5"});
  ASSERT_EQ(whole.status, 0) << whole.err;
  const Outcome cut = cli(sweep + Names{"-o", folder_ / "cut.h5", "--memory", "12MB"});
  ASSERT_EQ(cut.status, 0) << cut.err;
  EXPECT_GT(load(folder_ / "cut.h5").spec().extent(1), 1);
  ASSERT_EQ(cli(sweep + Names{"-o", folder_ / "first.h5", "--slice", "region=0"}).status, 0);
  const Array all = load(folder_ / "whole.h5");
  EXPECT_EQ(values_of(load(folder_ / "first.h5")),
            values_of(crop(all, {{0, 2}, {0, 1}, {0, all.spec().extent(2)}})));
  EXPECT_TRUE(same_bits(load(folder_ / "whole.h5"), load(folder_ / "cut.h5")));
}

TEST_F(CheckInSlabs, NoticesADamagedBaseline) {
  const std::string file = folder_ / "b.h5";
  ASSERT_EQ(cli({"record", blur_, "--backend", "cpu", "-o", file}).status, 0);
  python("import h5py; h5py.File('b.h5', 'r+')['stages/gaussian/output'][30, 2, 2] = 7",
         folder_ / "");
  const Outcome cut = cli({"verify", file, "--memory", "5MB"});
  EXPECT_EQ(cut.status, 2);
  EXPECT_THAT(cut.err, HasSubstr("does not match its checksum"));
}

TEST_F(CheckInSlabs, RefusesAStageThatCannotBeSplitBeforeItStarts) {
  const Outcome refused = cli({"compare", blur_, "--backend", "cpu", "--set", "median.kind=label",
                               "--set", "median.dimensions=3", "--memory", "5MB"});
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, HasSubstr("stage 'median' cannot be split, and needs about"));
}

TEST_F(CheckInSlabs, KeepsToItsMemory) {
  const Names large{blur_,
                    "--backend",
                    "cpu",
                    "--input",
                    "image=sample:waves-60x300x300",
                    "--set",
                    "gaussian.dimensions=2",
                    "--until",
                    "gaussian",
                    "--memory",
                    "60MB"};
  EXPECT_EQ(cli_within(130'000'000, Names{"compare"} + large).status, 0);
}

TEST_F(CheckInSlabs, SweepsAsInMemory) {
  const Names sweep =
      tall_scan("run") + Names{"--backend", "cpu", "--sweep", "recon.center=31,32,33"};
  for (const Names& slice : {Names(), Names{"--slice", "z=7"}}) {
    ASSERT_EQ(cli(sweep + slice + Names{"-o", folder_ / "whole.h5"}).status, 0);
    const Outcome cut = cli(sweep + slice + Names{"-o", folder_ / "cut.h5", "--memory", "2MB"});
    ASSERT_EQ(cut.status, 0) << cut.err;
    EXPECT_EQ(load(folder_ / "whole.h5").spec(), load(folder_ / "cut.h5").spec());
    EXPECT_TRUE(same_bits(load(folder_ / "whole.h5"), load(folder_ / "cut.h5")));
  }
}

}  // namespace

}  // namespace lockstep::test
