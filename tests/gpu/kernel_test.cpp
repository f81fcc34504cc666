// Users' kernels in each form, with each kind of argument.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/base/process.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* twice =
    "entry = 'twice'\nthreads = 'size'\nblock = 128\nargs = [{ input = 'input' }, { output = "
    "'output' }, { int32 = 'size' }]\n"
    "reference = { kind = 'arithmetic', op = 'multiply', value = 2 }";

class KernelOnGpu : public testing::Test {
 protected:
  void SetUp() override { std::ignore = have_backend("cuda"); }

  std::string pipeline(const std::string& data, const std::string& stage) {
    return folder_.write(
        "p.toml",
        fmt::format("format = 1\n[inputs]\ndata = {}\n[[stage]]\nkind = 'kernel'\nfile = {}\n{}",
                    data, toml_string(file_), stage));
  }

  /// Makes the stage's file what nvcc makes of the source.
  void compile_to(const std::string& form, const std::string& target) {
    const std::string source = std::exchange(file_, folder_ / ("kernels." + form));
    const Finished nvcc = run_to_end({find_cuda_program("nvcc").value_or("nvcc"), "-" + form,
                                      "-arch=" + target, source, "-o", file_},
                                     {}, {});
    ASSERT_EQ(nvcc.status, 0) << nvcc.printed;
  }

  std::vector<double> result_of(const std::string& file) {
    printed_ = cli({"run", file, "--backend", "cuda", "-o", folder_ / "out.npy"}).err;
    EXPECT_TRUE(std::filesystem::exists(folder_ / "out.npy")) << printed_;
    return values_of(load(folder_ / "out.npy"));
  }

  json report_of(Names arguments, int status) {
    arguments.insert(arguments.end(), {"--json", "-"});
    const Outcome outcome = cli(arguments);
    EXPECT_EQ(outcome.status, status) << printed_.assign(outcome.err);
    return json::parse(outcome.out);
  }

  /// A reproducer of the right kernel against a wrong reference must fail, and only for that.
  void expect_same_in_reproducer(const std::string& file, const std::string& backend,
                                 const std::string& message) {
    const json report =
        report_of({"diagnose", file, "--backend", backend, "--repro", folder_ / backend}, 1);
    EXPECT_THAT(report["diagnosis"]["reproducer"]["message"], HasSubstr(message));
  }

  Folder folder_;
  std::string file_ = std::filesystem::absolute("tests/gpu/kernels.cu");
  std::string printed_;
};

TEST_F(KernelOnGpu, TakesNumbersStructsAndConstantsAndPrints) {
  const std::string stage =
      "entry = 'echo'\ngrid = 1\nblock = 1\nparameters = { gain = 2.5 }\n"
      "args = [{ struct = [{ int8 = -3 }, { float64 = 'gain * width' }, { input = 'input' }, { "
      "int16 = [1, 2, 3] }] },"
      "{ complex64 = [0.5, -1] }, { uint64 = 8589934592 }, { uint8 = true }, { output = 'output', "
      "type = 'float64', shape = 10 }]\n"
      "constants = { 'tables::taps' = { float32 = [1, 2, 4] }, bias = { int32 = -7 } }\n";
  EXPECT_THAT(result_of(pipeline("{ values = [6, 7] }", stage)),
              ElementsAre(-3, 5, 7, 3, 0.5, -1, 0x1p33, 1, 4, -7));
  EXPECT_EQ(printed_, "echo -7\n");
  expect_same_in_reproducer(pipeline("{ values = [6, 7] }\nright = { values = [-3, 5, 7, 3, 0.5, "
                                     "-1, 8589934592, 1, 4, 1e9], type = 'float64' }",
                                     stage + "reference = { stored = 'right' }"),
                            "cuda", "wrong values (1); number 9 is -7");
}

TEST_F(KernelOnGpu, WorksInPlaceWithAnOutputThatStartsAtZero) {
  const std::string file =
      pipeline("'sample:noise-1001-uint16'",
               "entry = 'negate_and_count'\nthreads = 'size'\nblock = 64\nreference = { kind = "
               "'arithmetic', op = 'multiply', value = -1 }\n"
               "args = [{ in_place = 'input', type = 'float64' }, { output = 'count', type = "
               "'uint32', shape = [], zero = true }, { int32 = 'size' }]");
  EXPECT_EQ(report_of({"compare", file}, 0)["verdict"], "identical");
  EXPECT_EQ(
      cli({"run", file, "--backend", "cuda", "--save", "kernel.count=" + folder_ / "n.npy"}).status,
      0);
  EXPECT_EQ(load(folder_ / "n.npy").at(0), 1001);
}

TEST_F(KernelOnGpu, IntegerCountsMatchTheHistogram) {
  const std::string file = pipeline("'sample:noise-300x301-uint8'",
                                    "entry = 'count_bytes'\nthreads = 'size'\nblock = "
                                    "256\nreference = { kind = 'histogram', high = 256 }\n"
                                    "args = [{ input = 'input' }, { output = 'output', type = "
                                    "'uint32', zero = true }, { int32 = 'size' }]");
  EXPECT_EQ(report_of({"compare", file}, 0)["verdict"], "identical");
}

TEST_F(KernelOnGpu, ReadsEachKindOfTexture) {
  const std::string data = "{ values = [[[0, 1], [2, 3]], [[4, 5], [6, 7]]] }";
  const std::string stage =
      "entry = 'fetch'\ngrid = 1\nblock = 1\nargs = [{ texture = 'input', flat = true }, { texture "
      "= 'input', filter = 'linear' },"
      "{ texture = 'input', address = 'wrap', normalized = true }, { output = 'output', shape = 3 "
      "}]\n";
  EXPECT_THAT(result_of(pipeline(data, stage)), ElementsAre(5, 5, 2));
  expect_same_in_reproducer(pipeline(data + "\nright = { values = [5, 5, 3] }",
                                     stage + "reference = { stored = 'right' }"),
                            "cuda", "wrong values (1); number 2 is 2");
}

TEST_F(KernelOnGpu, GetsMoreThanTheUsualSharedMemory) {
  const std::vector<double> reversed =
      result_of(pipeline("'sample:waves-16000'",
                         "entry = 'reverse'\ngrid = 1\nblock = 256\nshared = 'size * 4'\nargs = [{ "
                         "input = 'input' }, { output = 'output' }]"));
  EXPECT_EQ(reversed.back(), load("sample:waves-16000").at(0));
}

TEST_F(KernelOnGpu, SixteenBitKernelsInAFileWithHostCodeAreJudgedAndReproduced) {
  file_ = std::filesystem::absolute("tests/gpu/with_host_code.cu");
  for (const auto& [type, spelled] :
       {std::pair("float16", "__half"), {"bfloat16", "__nv_bfloat16"}}) {
    const auto scaling = [&, half = type, name = spelled](double gain) {
      return pipeline("'sample:noise-50x70'",
                      fmt::format("entry = 'scale<{0}>'\nthreads = 'size'\nblock = 64\nconstants = "
                                  "{{ gain = {{ float32 = {2} }} }}\nreference = {{ kind = "
                                  "'arithmetic', op = 'multiply', value = 3 }}\n"
                                  "args = [{{ output = 'output', type = '{1}' }}, {{ input = "
                                  "'input', type = '{1}' }}, {{ int32 = 'size' }}]",
                                  name, half, gain));
    };
    const json stage = report_of({"compare", scaling(3)}, 0)["stages"][0];
    EXPECT_EQ(stage["verdict"], "rounding");
    EXPECT_THAT(stage["compiler"], HasSubstr("nvcc"));
    const json reproducer = report_of({"diagnose", scaling(3.3), "--repro", folder_ / type},
                                      1)["diagnosis"]["reproducer"];
    EXPECT_EQ(reproducer["still_fails"], true) << reproducer;
    EXPECT_THAT(reproducer["message"],
                testing::ContainsRegex("number [0-9]+ is [0-3]\\.[0-9]+, not [0-2]"));
  }
}

TEST_F(KernelOnGpu, AStrayReadThatChangesNothingIsFoundBySanitizer) {
  if (!find_cuda_program("compute-sanitizer")) GTEST_SKIP() << "it is not installed";
  file_ = std::filesystem::absolute("tests/gpu/with_host_code.cu");
  const std::string file =
      pipeline("'sample:noise-1024'",
               "entry = 'peek'\nthreads = 'size'\nblock = 64\nargs = [{ input = 'input' }, { "
               "output = 'output' }, { int32 = 'size' }]\nreference = { stored = 'data' }");
  EXPECT_EQ(report_of({"compare", file}, 0)["verdict"], "identical");
  EXPECT_EQ(report_of({"diagnose", file}, 1)["diagnosis"]["cause"], "out_of_bounds_read");
}

TEST_F(KernelOnGpu, APluginsFailedLaunchIsFoundAndNamed) {
  ASSERT_EQ(run_to_end({find_cuda_program("nvcc").value_or("nvcc"), "-shared", "-Xcompiler=-fPIC",
                        "-arch=native", "tests/gpu/unchecked_launch.cu", "-o", folder_ / "p.so"},
                       {}, {})
                .status,
            0);
  const std::string file = folder_.write(
      "p.toml",
      "format = 1\ninputs = { data = 'sample:noise-1000' }\n[[stage]]\nkind = 'plugin'\nfile = "
      "'p.so'\nentry = 'in_one_block'\nreference = { kind = 'arithmetic', value = 0 }");
  const json report = report_of({"diagnose", file}, 1);
  EXPECT_EQ(report["diagnosis"]["cause"], "error");
  EXPECT_THAT(report["stages"][0]["message"], HasSubstr("A kernel launch"));
}

TEST_F(KernelOnGpu, IsJudgedAgainstAnotherGpuBackend) {
  const std::string stage = twice;
  const json report =
      report_of({"compare", pipeline("'sample:noise-99'", stage.substr(0, stage.find("reference"))),
                 "--reference", "cuda-jit"},
                0);
  EXPECT_EQ(report["stages"][0]["compared_with"], "itself on cuda-jit");
  EXPECT_EQ(
      report_of({"diagnose", "data/examples/old_architecture.toml", "--reference", "cuda-jit"},
                1)["diagnosis"]["cause"],
      "compiler");
}

class FormOnGpu
    : public KernelOnGpu,
      public testing::WithParamInterface<std::tuple<std::string, std::string, std::string>> {};

TEST_P(FormOnGpu, RunsNamesItsCompilerAndIsReproduced) {
  const auto& [form, backend, compiler] = GetParam();
  if (form != "cu") compile_to(form, open_here("cuda")->info().environment.at("architecture"));
  const json stage = report_of(
      {"compare", pipeline("'sample:noise-1000'", twice), "--backend", backend}, 0)["stages"][0];
  EXPECT_EQ(stage["verdict"], "identical");
  EXPECT_THAT(stage["compiler"], HasSubstr(compiler));
  EXPECT_THAT(cli({"info", file_}).out, HasSubstr("entry = \"negate_and_count\""));

  std::string wrong = twice;
  const Outcome mismatch =
      cli({"compare", pipeline("'sample:noise-9'", wrong.replace(wrong.find("int32"), 5, "int64")),
           "--backend", backend});
  EXPECT_EQ(mismatch.status, 2);
  EXPECT_THAT(mismatch.err, HasSubstr("argument 3 of twice("));
  wrong = twice;
  expect_same_in_reproducer(
      pipeline("'sample:noise-1000'", wrong.replace(wrong.find("value = 2"), 9, "value = 3")),
      backend, "nvcc alone and run, it still fails");
}

using Form = FormOnGpu::ParamType;
INSTANTIATE_TEST_SUITE_P(
    , FormOnGpu,
    testing::Values(Form{"cu", "cuda", "NVRTC"}, Form{"cu", "cuda-jit", "the driver's JIT"},
                    Form{"ptx", "cuda", "nvJitLink"}, Form{"ptx", "cuda-jit", "the driver's JIT"},
                    Form{"cubin", "cuda", "cubin"}, Form{"fatbin", "cuda", "machine code"},
                    Form{"fatbin", "cuda-jit", "the fatbin's PTX"}),
    [](const auto& test) {
      return test_name(std::get<0>(test.param) + "_" +
                       (std::get<1>(test.param) == "cuda" ? "native" : "jit"));
    });

TEST_F(KernelOnGpu, TheSettingThatMakesItRightIsFound) {
  const std::string stage =
      "entry = 'cancel'\nthreads = 'size'\nblock = 128\nsame = 'data'\nreference = { kind = "
      "'arithmetic', op = 'multiply', value = 0 }\n"
      "args = [{ input = 'input' }, { input = 'same' }, { output = 'output' }, { int32 = 'size' }]";
  EXPECT_EQ(
      report_of({"diagnose", pipeline("'sample:noise-1000'", stage)}, 1)["diagnosis"]["cause"],
      "fma")
      << printed_;
  // In PTX the products are still apart, and the assembler fuses them when it optimises.
  compile_to("ptx", "compute_75");
  const json diagnosis =
      report_of({"diagnose", pipeline("'sample:noise-1000'", stage)}, 1)["diagnosis"];
  EXPECT_EQ(diagnosis["cause"], "optimisation") << printed_;
}

}  // namespace
}  // namespace lockstep::test
