#include <cstring>

#include "core/api/inputs/inputs.hpp"
#include "core/backend/worker/client.hpp"
#include "core/execute/pass.hpp"
#include "core/io/raw_array.hpp"
#include "core/stages/catalog.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ContainsRegex;

/// Started in a built-in worker's place, so that it shares memory.
std::unique_ptr<Backend> worker_with_ferries(const std::string& defect = "") {
  return start_worker("cpu",
                      {.installation = installation(),
                       .launcher = {"/bin/sh", "-c", R"(exec "$0" "$1")",
                                    installation().programs() / "lockstep-test-worker", defect}});
}

Array gathered(const ArraySpec& spec, const Portions& portions) {
  const Array all(spec);
  portions([&](Range range, const Array& portion) {
    EXPECT_EQ(portion.size(), range.size());
    std::memcpy(&all.memory().bytes()[range.from * size_of(spec.dtype)],
                portion.memory().bytes().data(), portion.spec().bytes());
  });
  return all;
}

void expect_round_trips(Backend& worker) {
  const execute::WorkerSlot slot{worker};
  ASSERT_TRUE(slot.upload && slot.download);
  const Index full = StagingBuffer::slots * StagingBuffer::slot_bytes / size_of(DType::complex64);
  for (const Index count : {Index{1}, full / StagingBuffer::slots, full + 3}) {
    const Array array = random_array({DType::complex64, unnamed_axes({count})}, 1);
    const Handle sent = slot.upload->put(array, {});
    EXPECT_TRUE(same_bits(worker.get(sent), array)) << count;
    EXPECT_TRUE(same_bits(gathered(array.spec(), slot.download->get(sent)), array)) << count;
  }
}

/// The counts of a small scan, in slabs of two rows, through `minus_log`.
Array logarithms_by(Backend& worker) {
  const Plan plan =
      make_plan(with_overrides(read_pipeline(ct_parallel), {{"scan=sample:ct-parallel-40x9x17"}}),
                io::open_inputs, {{"minus_log"}});
  const execute::Job job(plan, Precision::float32);
  const std::string& key = plan.targets[0];
  const execute::Pass pass{
      .key = key, .kept = {key}, .steps = {0, 1, 2}, .axis = 1, .thickness = 2};
  const Folder folder;
  io::RawArray file{folder / "part", plan.specs.at(key)};
  file.offset = file.create({}, {});
  const auto keep = [&](Range range, const std::vector<Portions>& arrays,
                        const execute::TotalsByStage&) {
    file.write(pass.place_of(file.spec, range), arrays[0]);
  };
  run_pass(job, pass, {{0, 9}}, {{worker}}, {plan.sources, keep}, {});
  return file.source().read({});
}

TEST(StagingBuffer, CarriesArraysLargerThanItsBuffer) {
  expect_round_trips(*worker_with_ferries());
}

TEST(StagingOnGpu, CarriesArraysLargerThanItsBuffer) {
  if (have_backend("cuda")) expect_round_trips(*start_worker("cuda", {installation()}));
}

TEST(StagingBuffer, IsNotOfferedOnTheHostOrOverACommand) {
  EXPECT_FALSE(start_worker("cpu", {installation()})->open_staging_buffer());
  EXPECT_FALSE(start_worker(test_worker(""), {installation()})->open_staging_buffer());
}

TEST(StagingBuffer, RunsWhileAStageDoes) {
  const auto worker = worker_with_ferries("minus_log:slow");
  const auto staging = worker->open_staging_buffer();
  const Array array = array_of({3}, {1, 2, 3});
  const Handle sent = worker->put(array);
  const StageDeclaration& stage = find_stage("minus_log");
  const Call call =
      make_call(stage, {{"input", array.spec()}}, stage.with_defaults({}), Precision::float32);
  std::stop_source stop;
  Array fetched;
  const auto midway = [&](double /*fraction*/) {
    fetched = gathered(array.spec(), staging->get(sent));
    stop.request_stop();
  };
  EXPECT_THROW(worker->run(call, {{"input", sent}}, {stop.get_token(), midway}), Cancelled);
  EXPECT_TRUE(same_bits(fetched, array));
}

TEST(StagingBuffer, GivesAPassTheSameBitsEvenWithNoRoomAhead) {
  const Array expected = logarithms_by(*start_worker(test_worker(""), {installation()}));
  for (const char* defect : {"", "minus_log:full", "flat_field:tight"})
    EXPECT_TRUE(same_bits(logarithms_by(*worker_with_ferries(defect)), expected)) << defect;
  EXPECT_THROW(logarithms_by(*worker_with_ferries("minus_log:memory")), OutOfMemory);
}

TEST(StagingBuffer, SaysHowItsWorkerDied) {
  for (const char* defect : {"minus_log:sink", "minus_log:sink-back", "minus_log:crash"}) {
    const auto worker = worker_with_ferries(defect);
    EXPECT_THAT(refusal<StageFailure>([&] { logarithms_by(*worker); }),
                ContainsRegex("^stage '.*' on cpu: .*Segmentation fault"))
        << defect;
    EXPECT_FALSE(worker->is_alive());
  }
}

}  // namespace
}  // namespace lockstep::test
