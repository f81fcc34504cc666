#include "core/api/baselines.hpp"
#include "core/api/captures/following.hpp"
#include "core/api/export.hpp"
#include "core/api/recognise.hpp"
#include "core/api/run.hpp"
#include "core/array/checksum.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

class Library : public testing::Test {
 protected:
  [[nodiscard]] api::PlannedPipeline scan(const std::vector<Wire>& targets = {}) const {
    return api::plan_pipeline(
        api::open_pipeline(context_, "ct-plain", {.inputs = {"scan=sample:ct-parallel-20x3x33"}}),
        targets);
  }

  api::Context context_{installation()};
  Folder folder_;
};

TEST_F(Library, RecordsAndVerifiesWithoutAProgram) {
  Names reached;
  context_.on_progress = [&](const api::ProgressEvent& event) { reached.push_back(event.stage); };
  const api::RecordResult recorded = api::record(context_, {scan(), {{"cpu"}}, folder_ / "b.h5"});
  EXPECT_EQ(recorded.recording.stages.back().id, "recon");
  EXPECT_THAT(reached, testing::Contains("recon"));
  const api::CheckResult verified =
      api::verify(context_, {.baseline = folder_ / "b.h5", .report = {.json = folder_ / "r.json"}});
  EXPECT_EQ(verified.reports.at(0).verdict(), Verdict::identical);
  EXPECT_EQ(read_text(folder_ / "r.json"), verified.json);
}

TEST_F(Library, ErrorsCarryTheIdOfTheirStageOrInput) {
  const auto culprit = [](const std::function<void()>& work) -> std::string {
    try {
      work();
    } catch (const Error& error) {
      return error.stage();
    }
    return "nothing was thrown";
  };
  for (const char* fault : {"crash", "error", "memory"}) {
    const Names backends{test_worker(std::string("minus_log:") + fault)};
    EXPECT_EQ(culprit([&] { api::run(context_, {scan({Wire{}}), {folder_ / "v.npy"}, backends}); }),
              "minus_log")
        << fault;
  }
  const Pipeline pipeline =
      api::open_pipeline(context_, "ct-plain", {.inputs = {"scan=absent.h5"}});
  EXPECT_EQ(culprit([&] { api::plan_pipeline(pipeline); }), "scan");
}

TEST_F(Library, LooksOnlyInTheInstallationThatItIsGiven) {
  const api::Context elsewhere{{folder_ / ""}};
  EXPECT_THROW(api::open_pipeline(elsewhere, "ct-plain"), InputError);
  EXPECT_THROW(api::compare(elsewhere, {scan(), {{"cpu"}}}), Unavailable);
}

TEST_F(Library, TellsAScansPartsByTheirNames) {
  Names parts;
  for (const InputDefinition& input :
       api::guess_scan_parts({"a/p_01.tif", "a/p_02.tif", "a/Flat.tif", "a/theta.txt"}))
    parts.push_back(input.name + "=" + input.path);
  EXPECT_THAT(parts,
              testing::ElementsAre("scan=a/p_0*.tif", "flats=a/Flat.tif", "angles=a/theta.txt"));
}

TEST_F(Library, WritesALargeSourcePartByPart) {
  const Array array =
      array_from(image_spec({5, 900, 1000}), [](Index i) { return static_cast<double>(i % 9973); });
  Index largest = 0;
  const Source source{array.spec(), [&](const Box& box, const Monitor&) {
                        largest = std::max(largest, crop(array.spec(), box).bytes());
                        return crop(array, box);
                      }};
  for (const char* name : {"a.h5", "a.npy", "a.tif"}) {
    io::Outputs outputs;
    outputs.reserve_array(folder_ / name, array.spec());
    outputs.write(folder_ / name, source, {}, {});
    outputs.commit();
    EXPECT_TRUE(same_bits(load(folder_ / name), array)) << name;
  }
  for (const Index bytes : {1500, 50'000, 8'000'000})
    EXPECT_EQ(checksum(source, bytes, {}), checksum(array));
  EXPECT_LT(largest, array.spec().bytes());
}

TEST_F(Library, AnExportToIntegersKeepsLabelsAndSpreadsAnyOtherRange) {
  const auto exported = [&](const Array& array, const api::Storage& storage) {
    api::export_array(context_, {.held = array, .output = folder_ / "a.npy", .storage = storage});
    return python("import numpy; print(numpy.load('a.npy').ravel().tolist())", folder_ / "");
  };
  EXPECT_EQ(exported(array_of({1, 3}, {0, 7, 300}, DType::int32), {.bits = 16}), "[0, 7, 300]\n");
  EXPECT_EQ(exported(array_of({1, 4}, {-1, NAN, 0, 4}), {.bits = 8}), "[0, 0, 51, 255]\n");
  EXPECT_THAT(values_of(load(folder_ / "a.npy")),
              testing::Pointwise(testing::DoubleNear(1e-6), Numbers{-1, -1, 0, 4}));
  EXPECT_EQ(exported(array_of({1, 3}, {-1, 0.2, 4}), {8, false, 0, 1}), "[0, 51, 255]\n");
  EXPECT_THAT(refusal([&] { exported(array_of({1, 1}, {0}), {8, false, 1, 1}); }),
              testing::HasSubstr("must end above"));
}

TEST(TypedCommand, IsSplitAsAShellWouldAndRefusesWhatOnlyAShellDoes) {
  const api::FollowRequest request =
      api::parse_command(R"(A='1 2' ./p "my \"scan\"" '$x' a\ b B=1 '')");
  EXPECT_EQ(request.variables, (Environment{{"A", "1 2"}}));
  EXPECT_THAT(request.command, testing::ElementsAre("./p", "my \"scan\"", "$x", "a b", "B=1", ""));
  for (const char* line : {"p | q", "p $HOME", "p *.h5", "p ~/a", "p > f"})
    EXPECT_THAT(refusal([&] { api::parse_command(line); }), testing::HasSubstr("No shell")) << line;
}

}  // namespace
}  // namespace lockstep::test
