#include <set>

#include "core/api/examples.hpp"
#include "core/api/inputs/inputs.hpp"
#include "core/api/trace.hpp"
#include "core/execute/sweep.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

class Exploring : public testing::Test {
 protected:
  Exploring() {
    explorer_.use("cpu");
    explorer_.on_stage = [this](const StageRun& run, std::size_t, bool whole) {
      ran_.push_back(run.id + (whole ? "" : " in part"));
    };
  }

  static Pipeline scan_with(const Names& settings) {
    return with_overrides(read_pipeline(ct_parallel),
                          {{"scan=sample:ct-parallel-60x5x65"}, settings});
  }

  /// Returns the stages that had to run.
  Names look(const Names& settings, Index slice) {
    const execute::PartialPlan partial_plan = explorer_.partial_plan(scan_with(settings));
    const Box box{{slice, slice + 1}, {0, 65}, {0, 65}};
    const Plan plan = make_plan(partial_plan.pipeline, io::open_inputs, {Wire{}});
    EXPECT_TRUE(same_bits(explorer_.get(partial_plan, partial_plan.result(), box, {}).cut(box),
                          crop(run_plan(plan, *open_here("cpu")).front(), box)));
    return std::exchange(ran_, {});
  }

  execute::Explorer explorer_{io::open_inputs, 1 << 28, {installation()}};
  Names ran_;
};

TEST_F(Exploring, RunsOnlyWhatIsDownstreamAndOnlyOnTheSlice) {
  using testing::ElementsAre;
  EXPECT_EQ(look({}, 2).size(), 10);
  EXPECT_THAT(look({"recon.size=66"}, 2), ElementsAre("recon in part"));
  EXPECT_THAT(look({"recon.size=66"}, 3),
              ElementsAre("remove_stripes in part", "align_axis in part", "fbp_filter in part",
                          "recon in part"));
  EXPECT_THAT(look({"recon.size=66", "fbp_filter.window=hann"}, 3),
              ElementsAre("fbp_filter in part", "recon in part"));
  EXPECT_THAT(look({}, 2), ElementsAre());
}

TEST_F(Exploring, StaysWithinItsMemoryAndIsStillRight) {
  explorer_.cache.set_limit(200'000);
  for (Index slice = 0; slice < 5; ++slice) {
    look({}, slice);
    EXPECT_LE(explorer_.cache.bytes(), 200'000);
  }
}

TEST_F(Exploring, ReadsLittleOfAScanThatIsLargerThanItsMemory) {
  std::set<Index> rows;
  const auto open_watched = [&](const Pipeline& pipeline) {
    Sources sources = io::open_inputs(pipeline);
    Source& scan = sources.at("scan");
    scan.read_box = [&, read = scan.read_box](const Box& box, const Monitor& monitor) {
      for (Index row = box[1].from; row < box[1].to; ++row) rows.insert(row);
      return read(box, monitor);
    };
    return sources;
  };
  execute::Explorer small(open_watched, 500'000, {installation()});
  small.use("cpu");
  const execute::PartialPlan partial_plan = small.partial_plan(
      with_overrides(read_pipeline(ct_plain), {{"scan=sample:ct-parallel-30x400x33"}}));
  const Box box{{200, 201}, {0, 33}, {0, 33}};
  const Plan plan = make_plan(partial_plan.pipeline, io::open_inputs, {Wire{}});
  EXPECT_TRUE(same_bits(small.get(partial_plan, partial_plan.result(), box, {}).cut(box),
                        crop(run_plan(plan, *open_here("cpu")).front(), box)));
  EXPECT_LE(rows.size(), 33);  // The slice's, and those that give the centre.
}

TEST_F(Exploring, NoticesThatAFileHasChanged) {
  const Folder folder;
  const Pipeline pipeline{.inputs = {{.name = "image", .path = folder / "a.npy"}}};
  for (const Index size : {3, 4}) {
    save(folder / "a.npy", array_from(image_spec({size, size}), [](Index i) { return i; }));
    EXPECT_EQ(explorer_.get(explorer_.partial_plan(pipeline), "image", {}, {}).array.size(),
              size * size);
  }
}

TEST_F(Exploring, OffersOnlyPipelinesThatSuitTheData) {
  const auto offers = [&](const std::string& path) {
    return names_of(api::examples_for(
        installation(), explorer_.partial_plan({.inputs = {{.name = "data", .path = path}}})));
  };
  EXPECT_THAT(join(offers("sample:ct-parallel-60x2x65")),
              testing::StartsWith("ct-parallel, ct-plain, ct-cone"));
  EXPECT_THAT(
      join(offers("sample:ct-fan-40x1x30")),
      testing::AllOf(testing::StartsWith("ct-fan"), testing::Not(testing::HasSubstr("ct-plain"))));
  EXPECT_THAT(offers("sample:noise-40x50").front(), testing::StartsWith("de"));
  EXPECT_THAT(offers("sample:kspace").front(), "mri-sense");
}

TEST(Sweep, ReadsRangesAndListsAndRefusesTheRest) {
  using execute::Sweep;
  EXPECT_THAT(Sweep::parse("a.b=-0.1:0.2:0.1", "").values,
              testing::ElementsAre("-0.1", "0", "0.1", "0.2"));
  EXPECT_THAT(Sweep::parse("a.b=ramp, hann", "").values, testing::ElementsAre("ramp", "hann"));
  for (const char* bad : {"a.b=1:2:0", "a.b=2:1", "a.b=1:x", "a=1:2", "a.b=0:1e9", "a.b=1:2:3:4"})
    EXPECT_THAT(refusal([&] { Sweep::parse(bad, bad); }), testing::HasSubstr(bad));
}

TEST(ArrayStore, KeepsWhatExceedsItsRoomInFilesThatLeaveNoTrace) {
  const Folder folder;
  ArrayStore store(1000, folder / "");
  const Array array = array_from(image_spec({600, 600}), [](Index i) { return i; });
  const Array kept = store.keep(array, {});
  EXPECT_NE(kept.memory().bytes().data(), array.memory().bytes().data());
  EXPECT_TRUE(same_bits(kept, array));
  EXPECT_THAT(folder.files(), testing::ElementsAre());
}

}  // namespace
}  // namespace lockstep::test
