#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/backend/driver/compatibility.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The shell's words for a driver of tests/support/fake_driver.c.
std::string fake_driver(const std::string& figures) {
  return fmt::format("unset CUDA_VISIBLE_DEVICES; export FAKE_DRIVER='{}' LD_LIBRARY_PATH={}",
                     figures, shell_word(installation().modules() / "tests/driver"));
}

class Doctor : public testing::Test {
 protected:
  void SetUp() override {
    const auto code = doctor::own_code(true);
    if (!code) GTEST_SKIP() << "this build has no GPU code";
    toolkit_ = code->toolkit;
  }

  /// What it says of a GPU that cannot be used.
  static std::string complaint(const std::string& setup) {
    const Outcome outcome = cli({"doctor", "--timeout", "5"}, setup);
    EXPECT_EQ(outcome.status, 3);
    return outcome.out + outcome.err;
  }

  [[nodiscard]] std::string current(const std::string& rest) const {
    return fake_driver(fmt::format("{} {}", toolkit_, rest));
  }

  int toolkit_ = 0;
};

TEST_F(Doctor, NoDriver) {
  if (!doctor::survey_driver().library.empty()) GTEST_SKIP() << "this host has a driver";
  EXPECT_THAT(complaint(":"), AllOf(HasSubstr("cpu works"),
                                    HasSubstr("no NVIDIA driver is installed; install driver 5")));
}

TEST_F(Doctor, TooOldADriver) {
  EXPECT_THAT(complaint(fake_driver("11080 0 120")),
              AllOf(HasSubstr("the driver (CUDA 11.8) is too old for CUDA " +
                              doctor::cuda_version(toolkit_)),
                    HasSubstr("or use a build with CUDA 11")));
}

TEST_F(Doctor, AStubLibrary) {
  EXPECT_THAT(complaint(current("34")), HasSubstr("libcuda.so.1 is the toolkit's stub library"));
  const Path stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  if (!std::filesystem::exists(stub)) return;
  const Folder folder;
  std::filesystem::create_symlink(stub, folder / "libcuda.so.1");
  EXPECT_THAT(complaint("export LD_LIBRARY_PATH=" + folder / ""),
              HasSubstr("take its folder off LD_LIBRARY_PATH"));
}

TEST_F(Doctor, ADriverAndAKernelModuleThatMismatch) {
  EXPECT_THAT(complaint(current("803")), HasSubstr("do not match, as after an update; reboot"));
  EXPECT_THAT(complaint(current("804")), HasSubstr("remove the cuda-compat package"));
}

TEST_F(Doctor, NoVisibleDevice) {
  EXPECT_THAT(complaint(current("100")),
              HasSubstr("no GPU is visible; see whether nvidia-smi lists one"));
  EXPECT_THAT(complaint(current("100") + " CUDA_VISIBLE_DEVICES=7"),
              HasSubstr("CUDA_VISIBLE_DEVICES is '7'; unset it"));
}

TEST_F(Doctor, AnUnsupportedArchitectureOnEachGpu) {
  EXPECT_THAT(
      complaint(current("0 35 37")),
      AllOf(HasSubstr(
                "GPU 1: Card 37, sm_37, 2048 MiB, GPU-01112131-4151-6171-8191-a1b1c1d1e1f1\n"
                "cuda:1 is unavailable: the architecture of the Card 37, sm_37, is not supported"),
            HasSubstr("only CUDA 11 and older can build for that GPU")));
}

TEST_F(Doctor, AMissingCudaLibrary) {
  const Folder folder;
  const Outcome outcome =
      shell(fmt::format("mkdir -p bin lib/lockstep; cp $(command -v lockstep-worker) bin; cp {} "
                        "lib/lockstep/cuda.so; {}; "
                        "lockstep doctor --backend worker:bin/lockstep-worker",
                        shell_word(installation().modules() / "tests/needy.so"), current("0 120")),
            folder / "");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("the library libcufft.so.99 is missing; install it (the CUDA "
                                     "toolkit's package libcufft"));
}

TEST_F(Doctor, ADriverThatHangsOrCrashes) {
  EXPECT_THAT(cli({"doctor", "--timeout", "0.3"}, current("-1")).err,
              HasSubstr("the NVIDIA driver gave no answer in 0.3 s"));
  EXPECT_THAT(complaint(current("-2")), HasSubstr("the NVIDIA driver crashed"));
}

TEST_F(Doctor, RunFallsBackAndGivesTheRemedy) {
  const Folder folder;
  const Outcome outcome =
      cli({"run", ct_plain, "--input", small_scan, "-o", folder / "x.npy"}, current("803"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("using cpu"), HasSubstr("reboot")));
}

/// With a cuobjdump that describes a program of CUDA 12.9: machine code for sm_80 and sm_90a, and
/// PTX.
Outcome examine_binary(const std::string& driver, const std::string& file = "/bin/sh") {
  const Folder folder;
  std::filesystem::permissions(folder.write("cuobjdump", R"(#!/bin/sh
[ "$1" = -elf ] && exec echo '64bit elf: type=2, abi=7, sm=80, toolkit=129, flags = 0x500550'
printf '\nFatbin %s code:\n================\narch = %s\ncode version = [%s]\nhost = linux\n' \
  elf sm_80 1,7 elf sm_90a 1,7 ptx sm_90 8,8
)"),
                               std::filesystem::perms::owner_all);
  return cli({"doctor", "--binary", file}, fmt::format("{} PATH={}:$PATH", driver, folder / ""));
}

TEST(DoctorOfABinary, SaysHowItRunsOnEachGpu) {
  const Outcome outcome = examine_binary(fake_driver("12090 0 86 90 120"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(
      outcome.out,
      AllOf(HasSubstr("machine code for sm_80, sm_90a and PTX for compute_90"),
            testing::ContainsRegex("runtime +CUDA 12.9"),
            testing::ContainsRegex("sm_86[^\n]*\nIt will run natively[^$]*sm_90[^\n]*\nIt will run "
                                   "natively[^$]*sm_120[^\n]*\nIt will run through JIT")));
}

TEST(DoctorOfABinary, AnOlderDriverOfTheSameMajorVersionRunsMachineCodeButNotNewerPtx) {
  EXPECT_EQ(examine_binary(fake_driver("12020 0 80")).status, 0);
  const Outcome outcome = examine_binary(fake_driver("12080 0 120"));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(
      outcome.out,
      HasSubstr(
          "the driver (CUDA 12.8) cannot compile the newer PTX of CUDA 12.9; install driver 575 "
          "or newer, or use a build with machine code for sm_120"));
}

TEST(DoctorOfABinary, GivesTheOtherRemediesToo) {
  EXPECT_THAT(examine_binary(fake_driver("11040 0 80")).out,
              HasSubstr("too old for CUDA 12.9; install driver 525"));
  EXPECT_THAT(examine_binary(fake_driver("13000 0 75")).out, HasSubstr("build it for sm_75"));
  EXPECT_THAT(examine_binary(fake_driver("13000 0 80") + " CUDA_FORCE_PTX_JIT=1").out,
              HasSubstr("CUDA_FORCE_PTX_JIT is set"));
  EXPECT_THAT(
      examine_binary(fake_driver("13000 0 80"), installation().modules() / "tests/needy.so").out,
      HasSubstr("It will not run: the library libcufft.so.99 is missing"));
  EXPECT_EQ(examine_binary(fake_driver("13000 0 80"), "absent").status, 2);
}

TEST(DoctorAsJson, ListsEachBackend) {
  const auto report = nlohmann::json::parse(
      cli({"doctor", "--backend", "cpu", "--backend", "worker:false", "--json", "-"}).out);
  EXPECT_EQ(report["healthy"], false);
  EXPECT_EQ(report["backends"][0]["message"], "cpu works");
  EXPECT_EQ(report["backends"][1]["works"], false);
}

TEST(Compatibility, FollowsTheRulesOfArchitectures) {
  using Loading = doctor::Compatibility::Loading;
  const auto on = [](int card, const doctor::GpuCode& code) {
    return doctor::check_compatibility(
        code, {.library = "libcuda.so.1", .version = 13000, .cards = {{.architecture = card}}}, 0);
  };
  EXPECT_EQ(on(89, {13000, {{86, ""}}, {}}).loading, Loading::native);
  EXPECT_EQ(on(80, {13000, {{86, ""}}, {}}).loading, Loading::none);
  EXPECT_EQ(on(90, {13000, {{86, ""}}, {}}).loading, Loading::none);
  EXPECT_EQ(on(103, {13000, {{100, "a"}}, {{100, "f"}}}).loading, Loading::jit);
  EXPECT_EQ(on(120, {13000, {}, {{100, "f"}, {90, "a"}}}).loading, Loading::none);
  EXPECT_THAT(on(70, {13000, {}, {{75, ""}}}).remedy, HasSubstr("build it with CUDA 12"));
  EXPECT_THAT(
      doctor::check_compatibility({}, {.load_error = "No such file", .kernel_module = "550.54"}, 0)
          .remedy,
      HasSubstr("--gpus all"));
}

}  // namespace
}  // namespace lockstep::test
