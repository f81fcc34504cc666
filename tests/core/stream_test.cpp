#include "core/api/inputs/inputs.hpp"
#include "core/api/inputs/open.hpp"
#include "core/base/random.hpp"
#include "core/execute/workspace.hpp"
#include "core/io/raw_array.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;

Plan plan_of(const std::string& name, const std::string& input, const Names& settings = {}) {
  return make_plan(
      with_overrides(read_pipeline("data/pipelines/" + name + ".toml"), {{input}, settings}),
      io::open_inputs, {Wire{}});
}

/// What each pass keeps, and its axis.
Names outline(const Plan& plan, Index bytes) {
  const execute::Job job(plan, Precision::float32);
  Names lines;
  for (const execute::Pass& pass : schedule(job, {.host = bytes, .on_host = true})) {
    lines.push_back(pass.kept.front() + " " +
                    (pass.axis ? plan.specs.at(pass.key).axes[*pass.axis].name : "whole"));
  }
  return lines;
}

TEST(Scheduling, StoresNothingLargeWhileTheAxisStaysTheSame) {
  EXPECT_THAT(outline(plan_of("ct-parallel", "scan=sample:ct-parallel-96x128x129"), 4'000'000),
              ElementsAre("decay.input.copy row", "decay.output whole", "center.input.copy row",
                          "center.center whole", "recon.output z"));
}

TEST(Scheduling, RegroupsWhereTheAxisChanges) {
  EXPECT_THAT(outline(plan_of("ct-phase", "scan=sample:ct-phase-96x64x65"), 4'000'000),
              ElementsAre("paganin.output angle", "decay.input.copy row", "decay.output whole",
                          "center.input.copy row", "center.center whole", "recon.output z"));
}

TEST(Scheduling, SaysWhatAStageNeedsThatCannotBeSplit) {
  EXPECT_THAT(
      refusal<OutOfMemory>([] {
        outline(plan_of("denoise-segment", "image=sample:noise-64x512x512"), 100'000'000);
      }),
      testing::ContainsRegex("cannot be split, and needs about [0-9.]+ .i?B of host memory"));
}

TEST(Scheduling, PrefersSlabsOnAGpuForLargeJobsThatNeedLittleScratch) {
  static constexpr Index plenty = Index{1} << 37;
  struct Case {
    std::string pipeline = "ct-parallel";
    Index rows = 20'000;
    ReadUnit read_unit = ReadUnit::elements;
    bool on_host = false;
    Index room = plenty;
  };
  const auto gains = [](const Case& given) {
    const auto open_headers = [&](const Pipeline& pipeline) {
      Sources sources = io::open_inputs(pipeline);
      sources.at("scan").read_unit = given.read_unit;
      for (auto& [key, source] : sources) {
        for (Axis& axis : source.spec.axes) axis.size = axis.name == "row" ? given.rows : axis.size;
      }
      return sources;
    };
    const Plan plan = make_plan(read_pipeline("data/pipelines/" + given.pipeline + ".toml"),
                                open_headers, {Wire{}});
    return execute::gains_from_slabs({plan, Precision::float32},
                                     {.host = plenty, .device = plenty, .on_host = given.on_host},
                                     given.room);
  };
  EXPECT_TRUE(gains({}));
  EXPECT_FALSE(gains({.pipeline = "ct-phase"}));
  EXPECT_FALSE(gains({.rows = 200}));
  EXPECT_FALSE(gains({.read_unit = ReadUnit::whole}));
  EXPECT_FALSE(gains({.on_host = true}));
  EXPECT_FALSE(gains({.room = 1'000'000}));
}

TEST(Scheduling, KnowsWhichFilesAreReadFromTheirStart) {
  const Folder folder;
  const Array values = random_array({DType::float32, unnamed_axes({3, 5, 7})}, 1);
  for (const auto& [name, read_unit] :
       {std::pair("a.nii", ReadUnit::elements), {"a.nii.gz", ReadUnit::whole}}) {
    save(folder / name, values);
    EXPECT_EQ(io::open_array(folder / name).read_unit, read_unit) << name;
  }
}

TEST(Scheduling, SharesWhatIsLeftEvenlyAndExactlyOnce) {
  const Random random(1);
  for (Index trial = 0; trial < 200; ++trial) {
    auto below = [&, next = 100 * trial](Index limit) mutable {
      return static_cast<Index>(random.bits(next++) % static_cast<std::uint64_t>(limit));
    };
    std::vector<int> visits(1 + below(40));
    std::vector<Range> finished;
    for (Index count = below(5); count > 0; --count) {
      const Index from = below(std::ssize(visits));
      const Range done =
          finished.emplace_back(Range{from, from + 1 + below(std::ssize(visits) - from)});
      std::fill(visits.begin() + done.from, visits.begin() + done.to, 1);
    }
    Shape shares(1 + below(5));
    for (Index rank = 0; rank < std::ssize(shares); ++rank) {
      for (const Range range : execute::share_of(execute::remainder(std::ssize(visits), finished),
                                                 rank, std::ssize(shares))) {
        for (Index i = range.from; i < range.to; ++i) ++visits.at(i);
        shares[rank] += range.size();
      }
    }
    EXPECT_THAT(visits, testing::Each(1));
    EXPECT_LE(std::ranges::max(shares) - std::ranges::min(shares), 1);
  }
}

TEST(Scheduling, CountsEveryResultThatTheHostMustHold) {
  const Plan plan = make_plan(with_overrides(read_pipeline(ct_parallel), {{small_scan}, {}}),
                              io::open_inputs, {{"center"}, {"recon"}});
  const execute::Job job(plan, Precision::float32);
  Index bytes = 0;
  for (const std::string& key : plan.used_sources()) bytes += plan.specs.at(key).bytes();
  for (const std::string& key : plan.targets) bytes += plan.specs.at(key).bytes();
  EXPECT_EQ(estimate_memory(job, whole_slab_plan(job)).moved, bytes);
}

TEST(Passes, FailIfASlabCannotBeKept) {
  const Plan plan = plan_of("ct-parallel", "scan=sample:ct-parallel-40x8x17");
  const execute::Job job(plan, Precision::float32);
  const execute::Pass pass{.key = "scan", .kept = {"scan"}, .axis = 0, .thickness = 2};
  const auto keep = [](Range range, const std::vector<Portions>&, const execute::TotalsByStage&) {
    if (range.from == 0) throw OutOfMemory("no room");
  };
  EXPECT_THROW(run_pass(job, pass, {{0, 40}}, {{*open_here("cpu")}}, {plan.sources, keep}, {}),
               OutOfMemory);
}

TEST(Journal, LeavesOutALineThatWasCutShort) {
  const std::string cut = execute::Journal{.finished = {{4, 8}}}.text();
  for (std::size_t length = 0; length < cut.size(); ++length) {
    execute::Journal journal;
    journal.read(execute::Journal{.finished = {{0, 4}}}.text() + cut.substr(0, length) +
                 execute::Journal{.finished = {{8, 9}}}.text());
    EXPECT_THAT(journal.finished, ElementsAre(Range{0, 4}, Range{8, 9}));
  }
}

TEST(Scratch, InMemoryTakesNeighbouringBoxesThatSharePages) {
  const TemporaryFolder folder("/dev/shm");
  const Array values = random_array({DType::float32, unnamed_axes({3, 5, 400'003})}, 1);
  io::RawArray array{folder.path() / "part", values.spec()};
  array.offset = array.create(folder.path() / "all.h5", {});
  for (const Box& box : {Box{{0, 3}, {1, 5}, {0, 400'003}}, Box{{0, 3}, {0, 1}, {7, 400'003}},
                         Box{{0, 3}, {0, 1}, {0, 7}}}) {
    array.prepare(whole_box(array.spec));
    array.write(box, portions_of(crop(values, box)));
  }
  EXPECT_TRUE(same_bits(array.source().read({}), values));
}

TEST(Scratch, HoldsBoxesPastTwoBillionElements) {
  const Folder folder;
  io::RawArray array{folder / "part", {DType::uint8, unnamed_axes({1100, 2000, 2000})}};
  const Box box{{1098, 1100}, {1990, 1993}, {5, 1999}};
  const Array values = random_array(crop(array.spec, box), 1);
  for (const char* name : {"large.h5", "large.npy", "large.tif"}) {
    array.offset = array.create(folder / name, {});
    array.write(box, portions_of(values));
    std::filesystem::rename(array.file, folder / name);
    EXPECT_TRUE(same_bits(io::open_array(folder / name).read_box(box, {}), values)) << name;
  }
}

}  // namespace
}  // namespace lockstep::test
