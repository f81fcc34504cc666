// The gallery's defects in an ordinary program, which check or diff must find.

#include <nlohmann/json.hpp>

#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;

struct Example {
  std::string name;
  std::string kernel;
  std::string cause;  ///< What check, or else diagnose, must say; empty if anything will do.
};

std::string gallery_program() {
  return Installation::of_this_program().programs() / "gallery-program";
}

json first_blamed(const std::string& file) {
  const json report = json::parse(read_text(file));
  for (const json& stage : report["stages"]) {
    if (stage["verdict"] == "diverged" || stage["verdict"] == "failed") return stage;
  }
  return json::object();
}

void expect_blamed(const std::string& file, const Example& example) {
  const json first = first_blamed(file);
  EXPECT_EQ(first["id"], example.kernel) << first;
  EXPECT_THAT(first["launch"].value("site", ""), testing::HasSubstr("gallery_program.cu:"));
}

const auto example_name = [](const auto& example) { return example.param.name; };

class CheckOnGpu : public testing::TestWithParam<Example> {};

TEST_P(CheckOnGpu, NamesTheDefectAndPassesItsTwin) {
  if (!have_backend("cuda")) return;
  const Example& example = GetParam();
  const Folder folder;
  Names words{"check",
              "--timeout",
              example.cause == "hang" ? "5" : "60",
              "--json",
              folder / "report.json",
              "--html",
              folder / "report.html",
              "--",
              gallery_program(),
              example.name};
  const Outcome faulty = cli(words);
  ASSERT_EQ(faulty.status, 1) << faulty.err;
  expect_blamed(folder / "report.json", example);
  if (!example.cause.empty()) {
    EXPECT_EQ(first_blamed(folder / "report.json")["launch"]["cause"], example.cause);
  }
  words.emplace_back("corrected");
  const Outcome sound = cli(words);
  EXPECT_EQ(sound.status, 0) << sound.err;
  EXPECT_EQ(sound.out, RunningProgram("gallery-program", {example.name, "corrected"}).wait().out);
}

const std::vector<Example> checked_examples{
    {"block_race", "row_sums", "race"},
    {"missing_sync", "transpose", "race"},
    {"graph", "transpose", "race"},
    {"uninitialised_shared", "row_sums", "uninitialised_shared"},
    {"uninitialised_scratch", "accumulate", "uninitialised_read"},
    {"past_the_end", "twice", "out_of_bounds_write"},
    {"unwritten_tail", "multiply", "unwritten_output"},
    {"index_overflow", "transpose", ""},
    {"illegal_address", "differences", "illegal_address"},
    {"endless_loop", "square_root", "hang"},
    {"stale_counter", "sum", "second_call"},
    {"too_many_threads", "blend", "error"}};

INSTANTIATE_TEST_SUITE_P(All, CheckOnGpu, testing::ValuesIn(checked_examples), example_name);

class DiffOnGpu : public testing::TestWithParam<Example> {};

TEST_P(DiffOnGpu, NamesTheDefectAndReproducesIt) {
  if (!have_backend("cuda")) return;
  const Example& example = GetParam();
  const Folder folder;
  const std::string setup =
      example.name == "old_architecture" ? "export CUDA_FORCE_PTX_JIT=1" : ":";
  ASSERT_EQ(
      cli({"capture", "-o", folder / "good", "--", gallery_program(), example.name, "corrected"},
          setup)
          .status,
      0);
  ASSERT_EQ(
      cli({"capture", "-o", folder / "bad", "--", gallery_program(), example.name}, setup).status,
      0);
  const Outcome compared =
      cli({"diff", folder / "good", folder / "bad", "--json", folder / "diff.json"});
  ASSERT_EQ(compared.status, 1) << compared.out << compared.err;
  expect_blamed(folder / "diff.json", example);
  if (example.cause.empty()) return;
  const Outcome diagnosed = cli({"diagnose", folder / "bad", "--launch",
                                 first_blamed(folder / "diff.json")["iteration"].dump(), "--repro",
                                 folder / "bug", "--json", "-"});
  ASSERT_EQ(diagnosed.status, 1) << diagnosed.err;
  const json diagnosis = json::parse(diagnosed.out)["diagnosis"];
  EXPECT_EQ(diagnosis["cause"], example.cause) << diagnosed.err;
  EXPECT_EQ(diagnosis["reproducer"]["still_fails"], true) << diagnosed.err;
}

const std::vector<Example> compared_examples{
    {"block_race", "row_sums", "race"},
    {"warp_in_step", "row_sums", ""},
    {"tile_halo", "filter", "period"},
    {"texture_interpolation", "resample", "texture_interpolation"},
    {"float_accumulator", "multiply", "precision"},
    {"half_pixel", "resample", "shift"},
    {"thrust_initial_value", "DeviceReduceKernel", ""},
    {"thrust_scan", "DeviceScanKernel", ""},
    {"overwritten_input", "row_maxima", ""},
    {"old_architecture", "row_sums", "compiler"},
    {"fast_math", "sine", ""}};

INSTANTIATE_TEST_SUITE_P(All, DiffOnGpu, testing::ValuesIn(compared_examples), example_name);

TEST(ProgramsOnGpu, ACaptureIsReplayedWithNoProgram) {
  if (!have_backend("cuda")) return;
  for (const char* example : {"tile_halo", "texture_interpolation", "thrust_scan"}) {
    const Folder folder;
    ASSERT_EQ(cli({"capture", "-o", folder / "run", "--", gallery_program(), example, "corrected"})
                  .status,
              0);
    const Outcome outcome = cli({"verify", folder / "run", "--trust", "--json", "-"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(json::parse(outcome.out)["launches"]["not_judged"], json::object());
  }
}

TEST(ProgramsOnGpu, AReplayShowsWhatTheDriverCompilesWrongly) {
  if (!have_backend("cuda")) return;
  const Folder folder;
  ASSERT_EQ(
      cli({"capture", "-o", folder / "run", "--", gallery_program(), "old_architecture"}).status,
      0);
  const Outcome outcome = cli({"verify", folder / "run", "--trust", "--backend", "cuda-jit",
                               "--json", folder / "report.json"});
  ASSERT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  expect_blamed(folder / "report.json", {"", "row_sums", ""});
}

TEST(ProgramsOnGpu, DoctorTestsTheWatcher) {
  if (!have_backend("cuda")) return;
  EXPECT_THAT(cli({"doctor"}).out, testing::HasSubstr("check and capture work"));
}

}  // namespace
}  // namespace lockstep::test
