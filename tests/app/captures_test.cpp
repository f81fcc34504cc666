// diff, info and extract on the stored captures of tests/data/captures, which need no GPU.

#include <nlohmann/json.hpp>

#include "core/base/random.hpp"
#include "core/verify/capture/alignment.hpp"
#include "core/verify/capture/values.hpp"
#include "core/verify/capture/words.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Captures : public testing::Test {
 protected:
  Captures() {
    std::filesystem::copy("tests/data/captures", folder_ / "",
                          std::filesystem::copy_options::recursive);
  }

  json diff(const std::string& good, const std::string& bad, int status, Names options = {}) {
    options.insert(options.begin(), {"diff", folder_ / good, folder_ / bad, "--json", "-"});
    const Outcome outcome = cli(options);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return json::parse(outcome.out);
  }

  static json step(const json& report, int number) {
    for (const json& stage : report["stages"]) {
      if (stage["iteration"] == number) return stage;
    }
    return json::object();
  }

  Folder folder_;
};

TEST_F(Captures, ThrustOfCuda12And13LinesUp) {
  const json report = diff("imaging-12", "imaging-13", 0);
  EXPECT_EQ(report["launches"]["judged"], 9);
  EXPECT_EQ(step(report, 4)["id"], "static_kernel<Diffuse>");
}

TEST_F(Captures, ASumOfIntegersIsCaughtAtItsFirstLaunch) {
  const json report = diff("imaging-12", "imaging-defect", 1);
  EXPECT_EQ(report["first_divergence"], "DeviceReduceKernel");
  EXPECT_EQ(step(report, 7)["launch"]["inputs"], "identical");
  EXPECT_EQ(step(report, 7)["launch"]["site"], "imaging.cu:65 (main)");
}

TEST_F(Captures, WhatDiffersGrosslyButIsNeverReadIsNotShownAsRounding) {
  EXPECT_THAT(cli({"diff", folder_ / "imaging-12", folder_ / "imaging-defect"}).out,
              testing::ContainsRegex("<ScaleInto>.10. +scratch"));
}

TEST_F(Captures, OtherNamesTemporariesAndLaunchesAreRounding) {
  const json report = diff("good", "rounded", 0);
  EXPECT_EQ(report["verdict"], "rounding");
  EXPECT_EQ(report["first_difference"], "scale_coarsely");
  EXPECT_EQ(report["launches"]["not_judged"], json({{"unmatched", 1}}));
  EXPECT_EQ(step(report, 11)["basis"], "later steps");
  EXPECT_EQ(step(report, 12)["launch"]["counterpart"], 11);
  EXPECT_EQ(diff("good", "rounded", 1, {"--require", "identical"})["iteration"], 3);
}

TEST_F(Captures, AWrongArgumentIsNamedAndPictured) {
  const json report = diff(
      "good", "wrong", 1, {"--buffer", "scale:2=float32,25x40", "--html", folder_ / "report.html"});
  EXPECT_EQ(report["iteration"], 3);
  EXPECT_EQ(step(report, 3)["worst_index"].size(), 2);
  EXPECT_THAT(step(report, 3)["message"].get<std::string>(),
              HasSubstr("Its argument 3 is 1.71, and was 1.7."));
  EXPECT_EQ(step(report, 4)["launch"]["inputs"], "diverged");
  EXPECT_THAT(read_text(folder_ / "report.html"), HasSubstr("data:image/png"));
  for (const char* hint : {"scale:9=float32", "3:2=float", "3:2=float32,0x4", "3"})
    EXPECT_EQ(cli({"diff", folder_ / "good", folder_ / "wrong", "--buffer", hint}).status, 2)
        << hint;
}

TEST_F(Captures, ALaunchBecomesAPipelineWithTheGoodResultAsItsReference) {
  ASSERT_EQ(cli({"extract", folder_ / "wrong", "--launch", "3", "--good", folder_ / "good", "-o",
                 folder_ / "stage"})
                .status,
            0);
  const Array input = load(folder_ / "stage/input.npy");
  const Array expected = load(folder_ / "stage/expected_result_2.npy");
  for (Index i = 0; i < input.size(); ++i) {
    ASSERT_NEAR(input.at(i), 0.5 * (2 + std::sin(0.37F * static_cast<float>(i))), 1e-6);
    ASSERT_NEAR(expected.at(i), 1.7 * input.at(i), 1e-6);
  }
  EXPECT_THAT(read_text(folder_ / "stage/pipeline.toml"),
              HasSubstr("{ float32 = 1.71 },\n  { int32 = 1000 },"));
  // The pipeline is sound as far as the CPU can tell, which has no kernels.
  EXPECT_THAT(
      cli({"run", folder_ / "stage/pipeline.toml", "--backend", "cpu", "-o", folder_ / "out.npy"})
          .err,
      HasSubstr("is a CUDA kernel"));
}

TEST_F(Captures, WhatCannotBeDoneIsSaid) {
  const auto error = [](const Names& words) { return cli(words).err; };
  EXPECT_THAT(error({"verify", folder_ / "good"}), HasSubstr("add --trust"));
  EXPECT_THAT(error({"diagnose", folder_ / "good"}), HasSubstr("give --launch N"));
  EXPECT_THAT(error({"diagnose", folder_ / "good", "--launch", "1"}),
              HasSubstr("a copy, not a launch"));
  EXPECT_THAT(error({"diagnose", folder_ / "imaging-13", "--launch", "7"}),
              HasSubstr("--keep 7 -- ./imaging13"));
  EXPECT_THAT(error({"diff", folder_ / "good", ct_parallel}), HasSubstr("is not a capture"));
  EXPECT_THAT(cli({"info", folder_ / "wrong", "--launch", "3"}).out,
              testing::ContainsRegex("argument 3 +1.71"));
}

TEST_F(Captures, DamageIsRefused) {
  for (const Path& file : capture::files_of(folder_ / "good")) {
    const std::string whole = read_text(file);
    for (Index trial = 0; trial < 8; ++trial) {
      std::string damaged = whole;
      const std::size_t at = Random(1).bits(trial) % (whole.size() - 2);
      damaged[at] ^= 4;
      if (trial % 2 == 0 || file.extension() == ".json") damaged.resize(at);
      write_file(file, damaged);
      EXPECT_THAT(refusal([&] { capture::open_capture(folder_ / "good"); }),
                  HasSubstr("is damaged"))
          << file << at;
    }
    write_file(file, whole);
  }
}

TEST_F(Captures, ANewerFormatIsRefused) {
  json manifest = json::parse(read_text(folder_ / "good/capture.json"));
  manifest["format"] = 2;
  write_file(folder_ / "good/capture.json", manifest.dump());
  EXPECT_THAT(cli({"info", folder_ / "good"}).err,
              HasSubstr("has format 2, and this Lockstep reads format 1"));
}

TEST_F(Captures, OneThatWasCutAnywhereOpensUpToThere) {
  json manifest = json::parse(read_text(folder_ / "rounded/capture.json"));
  const Path events = folder_ / "rounded" / Path(std::prev(manifest["files"].end()).key());
  for (const char* key : {"status", "ending", "files", "sites"}) manifest.erase(key);
  write_file(folder_ / "rounded/capture.json", manifest.dump());
  const std::string whole = read_text(events);
  std::size_t steps = 0;
  for (std::size_t size = 0; size < whole.size(); size += 97) {
    write_file(events, whole.substr(0, size));
    const std::size_t now = capture::open_capture(folder_ / "rounded").steps.size();
    EXPECT_GE(now, std::exchange(steps, now));
  }
  EXPECT_GT(steps, 10);
  EXPECT_EQ(diff("good", "rounded", 3)["stages"].back()["id"], "end");
}

TEST(Alignment, StepsThatAreAddedOrDroppedLeaveTheRestPaired) {
  const auto run = [](Index seed) {
    capture::Capture made;
    for (Index i = 0; i < 3000; ++i) {
      if (Random(seed).bits(i) % 40 == 0) continue;
      // No two neighbours have the same name, and no fingerprint is the same in both runs.
      const auto kernel = std::make_shared<capture::Kernel>();
      kernel->name = "kernel_" + std::to_string(i % 11);
      capture::Step& step = made.steps.emplace_back();
      step.number = i;
      step.kernel = kernel;
    }
    return made;
  };
  const capture::Capture good = run(1);
  const capture::Capture bad = run(2);
  const auto pairs = align(capture::Flow(good), capture::Flow(bad));
  EXPECT_GT(pairs.size(), 2800);
  for (const auto& [now, before] : pairs) ASSERT_EQ(now->number, before->number);
}

TEST(CaptureTypes, ComeFromTheValues) {
  const auto guess = [](DType type, double scale) {
    const Array values = random_array(image_spec({500}, type), 1, -scale, scale);
    return capture::guess_type({reinterpret_cast<const char*>(values.memory().bytes().data()),
                                values.memory().bytes().size()},
                               "");
  };
  for (const double scale : {1e-6, 1.0, 1e6}) {
    EXPECT_EQ(guess(DType::float32, scale), "float32");
    EXPECT_EQ(guess(DType::float64, scale), "float64");
  }
  EXPECT_EQ(guess(DType::int32, 1e5), "int32");
}

TEST(KernelNames, LoseTheirToolkit) {
  EXPECT_EQ(capture::stable_name("cub::CUB_200500_900_NS::Sum<thrust::THRUST_300001_SM_750_900_NS::"
                                 "plus<int>, cuda::std::__4::pair>"),
            "cub::Sum<thrust::plus<int>, cuda::std::pair>");
}

}  // namespace
}  // namespace lockstep::test
