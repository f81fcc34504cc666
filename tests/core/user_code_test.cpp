// What a pipeline says of a user's code, and what the code says of itself. None of it needs a GPU.

#include <cstring>

#include "core/api/inputs/inputs.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/user/compiler.hpp"
#include "core/backend/user/signature.hpp"
#include "core/backend/worker/protocol.hpp"
#include "core/base/process.hpp"
#include "core/pipeline/user/expression.hpp"
#include "core/pipeline/user/starter.hpp"
#include "core/verify/diagnose/probes.hpp"
#include "core/verify/reproduce/cuda_program.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using user::Number;

const std::string kernels = "tests/gpu/kernels.cu";

Call call_of(const Plan& plan, const Step& step) {
  InputSpecs specs;
  for (const auto& [port, key] : step.inputs) specs.emplace(port, plan.specs.at(key));
  return make_call(*step.declaration, specs, step.parameters, Precision::float32);
}

Program program_of(const std::string& keys, const std::string& file = kernels) {
  const Plan plan = plan_of_text("kind = 'kernel'\nfile = '" + file + "'\n" + keys,
                                 {{"input", Array(image_spec({3, 50, 70}))}});
  return call_of(plan, plan.steps[0]).program.value_or(Program{});
}

Program with_arguments(const std::string& arguments, const std::string& entry = "twice",
                       const std::string& file = kernels) {
  return program_of("entry = '" + entry + "'\ngrid = 1\nblock = 1\nargs = [" + arguments + "]",
                    file);
}

bool have_compiler() {
  if (std::filesystem::exists(installation().modules() / "compiler.so")) return true;
  [] { GTEST_SKIP() << "this build has no CUDA"; }();
  return false;
}

void compile_and_check(const Program& program, bool for_jit = false) {
  user::Compiled compiled = user::compile(user::compilation_of(program, 90, for_jit));
  EXPECT_FALSE(compiled.image.empty());
  for (const KernelLaunch& launch : program.launches) {
    const bool source = program.code.form == Code::Form::source;
    user::check_arguments(
        source ? compiled.kernels.at(launch.entry)
               : user::pick_kernel(user::ptx_signatures(program.code.content), launch.entry, ""),
        launch, program.buffers);
  }
}

TEST(Expression, WorksAsCDoes) {
  const user::Variables names{{"width", Index{70}}, {"w.shape[0]", Index{3}}, {"gain", 0.5}};
  for (const auto& [text, value] :
       std::vector<std::pair<std::string, Number>>{{"(width + 15) / 16", Index{5}},
                                                   {" 2+3*-4 % 5", Index{0}},
                                                   {"10 - 4 - 3", Index{3}},
                                                   {"ceil_div(width, 7) * w.shape[0]", Index{30}},
                                                   {"min(width, 256) + max(1, 2)", Index{72}},
                                                   {"gain * width / 4", 8.75},
                                                   {"1e-3+1", 1.001}}) {
    EXPECT_EQ(user::evaluate(text, names), value) << text;
  }
  for (const auto& [text, message] : {std::pair("widht", "did you mean 'width'"),
                                      {"1 / (width - 70)", "divides by zero"},
                                      {"(1", "')' is missing"},
                                      {"1 +", "ends too soon"},
                                      {"2 3", "'3' is unexpected"},
                                      {"ceil(1, 2)", "unknown function"},
                                      {"9223372036854775807 + 1", "64 bits"}}) {
    EXPECT_THAT(refusal([&, given = text] { user::evaluate(given, names); }), HasSubstr(message));
  }
}

TEST(Binding, WorksOutSizesFromTheInputAndTheReference) {
  const Program program = program_of(
      "entry = 'k'\nthreads = ['width', 'y', 'shape[0]']\nblock = [32, 8]\nshared = 'work.size * "
      "4'\nreference = { kind = 'reduce', axis = 'y' }\n"
      "args = [{ input = 'input', type = 'float64' }, { output = 'sums' }, { scratch = 'work', "
      "shape = ['depth', 2], type = 'int32' }]");
  EXPECT_THAT(program.launches[0].grid, ElementsAre(3, 7, 3));
  EXPECT_EQ(program.launches[0].shared, 24);
  EXPECT_EQ(describe(program.buffers[1].spec), "float64 (z 3, x 70)");
}

TEST(Binding, LaysAStructOutAsCDoes) {
  struct Inner {
    char a;
    std::int16_t b;
  };
  struct Outer {
    char c;
    double d;
    Inner inner;
    void* pointer;
    std::array<float, 3> floats;
  };
  const Argument argument =
      with_arguments(
          "{ struct = [{ int8 = 1 }, { float64 = 2 }, { struct = [{ int8 = 3 }, { int16 = -4 }] },"
          "{ output = 'output' }, { float32 = [5, 6, 7] }] }")
          .launches[0]
          .arguments[0];
  ASSERT_EQ(argument.size, sizeof(Outer));
  Outer read{};
  for (const Field& field : argument.fields)
    std::memcpy(reinterpret_cast<char*>(&read) + field.offset, &field.bits, size_of(field.type));
  EXPECT_EQ(std::tuple(read.c, read.d, read.inner.a, read.inner.b, read.floats),
            std::tuple(1, 2.0, 3, -4, std::array{5.0F, 6.0F, 7.0F}));
}

TEST(Binding, NamesEachMistakeAndItsPlace) {
  const std::string output = "{ output = 'output' }, ";
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"{ input = 'input' }", "must include an output"},
           {output + "{ int = 1 }", "unknown kind of argument 'int'"},
           {output + "'width'", "an argument is a table"},
           {output + "{ uint8 = 'size' }", "uint8 must be at most 255, but 'size' is 10500"},
           {output + "{ int32 = 1.5 }", "must be an integer"},
           {output + "{ float32 = 1e300 }", "too large for float32"},
           {output + "{ complex64 = 1 }", "[REAL, IMAGINARY]"},
           {output + "{ int32 = 'FILL_IN' }", "replace FILL_IN"},
           {"{ output = 'output', shap = 3 }", "did you mean 'shape'"},
           {"{ output = 'output', shape = 'width - 70' }", "at least 1"},
           {"{ output = 'input' }", "in_place"},
           {output + "{ scratch = 'output' }", "already a buffer"},
           {output + "{ input = 'output', type = 'float64' }", "where it is first named"},
           {output + "{ input = 'grid' }", "is a key of the stage"},
           {output + "{ input = 'mask' }", "nothing gives its input 'mask'"},
           {output + "{ input = 'input', type = 'int32' }", "not converted to int32"},
           {output + "{ texture = 'input', type = 'float64' }", "cannot hold float64"},
           {output + "{ texture = 'input', address = 'wrap' }", "normalized = true"}}) {
    const std::string said = refusal([&, given = arguments] { with_arguments(given); });
    EXPECT_THAT(said, HasSubstr(message));
    EXPECT_THAT(said, testing::StartsWith("test.toml:"));
  }
  const std::string rest = "entry = 'k'\nargs = [{ output = 'output', shape = 5 }]\n";
  for (const auto& [keys, message] :
       {std::pair("block = 1", "needs threads, or grid"),
        {"grid = 1", "'block' is missing"},
        {"grid = 1\nblock = [64, 64]", "at most 1024 threads"},
        {"grid = [1, 'size * 7']\nblock = 1", "grid along y must be at most 65535"},
        {"grid = 1\nblock = 1\nreference = 'transpose'", "but the reference gives"},
        {"grid = 1\nblock = 1\nreference = { kind = 'reduce', opp = 'sum' }", "did you mean 'op'"},
        {"grid = 1\nblock = 1\nreference = { stored = 'right.npy' }", "under [inputs]"},
        {"grid = 1\nblock = 1\nblok = 2", "did you mean 'block'"}}) {
    EXPECT_THAT(refusal([&, given = keys] { program_of(rest + given); }), HasSubstr(message));
  }
}

TEST(Code, CrossesToAWorkerByteForByte) {
  Program sent = with_arguments("{ output = 'o' }, { float32 = nan }");
  sent.code.content = std::string("\0\xff\x7f", 3);
  const protocol::Run run{.call = {.program = sent}};
  const Program received = std::get<protocol::Run>(protocol::decode(protocol::encode(run)))
                               .call.program.value_or(Program{});
  EXPECT_EQ(received.code, sent.code);
  EXPECT_EQ(received.launches.at(0).arguments.at(1).fields.at(0).bits,
            sent.launches[0].arguments[1].fields[0].bits);
}

TEST(Code, DamagedFilesAreRefused) {
  const Folder folder;
  EXPECT_THAT(refusal([&] { user::read_kernel(folder.write("k.cubin", "text")); }),
              HasSubstr("not a cubin"));
  EXPECT_THAT(refusal([&] { user::read_kernel(folder.write("k.fatbin", std::string(64, 'x'))); }),
              HasSubstr("not a fatbin"));
  EXPECT_THAT(refusal([&] { user::read_kernel(folder.write("k.cu", std::string("a\0b\0", 4))); }),
              HasSubstr("not text in UTF-8"));
  EXPECT_THAT(refusal([&] { user::read_kernel(folder.write("k.ptx", ""), {"-G"}); }),
              HasSubstr("takes no flags"));
  EXPECT_THAT(refusal([&] { user::read_kernel(folder / "absent.cu"); }), HasSubstr("No such file"));
}

TEST(Code, AFatbinComesApartAndACutOneIsRefused) {
  if (!have_compiler()) return;
  const Folder folder;
  const Finished nvcc = run_to_end({find_cuda_program("nvcc").value_or("nvcc"), "-fatbin",
                                    "-arch=sm_80", kernels, "-o", folder / "k.fatbin"},
                                   {}, {});
  ASSERT_EQ(nvcc.status, 0) << nvcc.printed;
  const std::string whole = user::read_kernel(folder / "k.fatbin").content;
  const std::string ptx = user::fatbin_part(whole, true);
  EXPECT_EQ(ptx.size() + user::fatbin_part(whole, false).size(), whole.size() + 16);
  EXPECT_EQ(user::fatbin_part(ptx, false), "");
  EXPECT_THAT(refusal([&] {
                user::read_kernel(folder.write("cut.fatbin", whole.substr(0, whole.size() - 9)));
              }),
              HasSubstr("cut short"));
}

TEST(Compiler, TakesSourceAsPeopleSaveIt) {
  if (!have_compiler()) return;
  const Folder folder;
  std::filesystem::create_directory(folder / "headers");
  std::ignore =
      folder.write("headers/a.h", "#pragma once\r\n#include \"b.h\"\r\nconstexpr int a = 1;");
  std::ignore = folder.write("headers/b.h", "#pragma once\n#include \"a.h\"\n#include <cstdint>\n");
  const std::string file = folder.write(
      "k.cu",
      "\xEF\xBB\xBF#include <cuda_runtime.h>\r\n#include <math.h>\r\n#include "
      "<cuda_fp16.h>\r\n#include <cooperative_groups.h>\r\n#include <cuda/std/complex>\r\n"
      "#include \"a.h\"\r\n#include \"a.h\" // Gr\xF6\xDF"
      "e\r\n/*\r\n#include \"b.h\"\r\n*/\r\n"
      "__global__ void k(float* out) { *out = std::sqrt(M_PI * a) + std::uint8_t{N} + FLT_MAX; "
      "}\r\n");
  const std::string stage =
      "entry = 'k'\ngrid = 1\nblock = 1\nargs = [{ output = 'o' }]\nflags = '-O3 -I " +
      folder / "headers";
  compile_and_check(program_of(stage + " -DN=2'", file));
  EXPECT_THAT(refusal<CodeError>([&] { compile_and_check(program_of(stage + "'", file)); }),
              HasSubstr("k.cu(11): error: identifier \"N\""));
}

TEST(Compiler, ChecksTheArgumentsAgainstTheKernel) {
  if (!have_compiler()) return;
  const auto message = [](const std::string& arguments, const std::string& entry = "twice") {
    return refusal<CodeError>([&] { compile_and_check(with_arguments(arguments, entry)); });
  };
  const std::string arrays = "{ input = 'input' }, { output = 'output' }";
  EXPECT_EQ(message(arrays),
            "twice(const float* in, float* out, int size) takes 3 arguments, but args has 2");
  EXPECT_THAT(
      message(arrays + ", { int64 = 1 }"),
      HasSubstr("is int size, but args gives a number of type int64; it takes 4 bytes, not 8"));
  EXPECT_THAT(message(arrays + ", { float32 = 1 }"), HasSubstr("argument 3 of"));
  EXPECT_THAT(message("{ float64 = 1 }, { output = 'output' }, { int32 = 1 }"),
              HasSubstr("argument 1 of"));
  EXPECT_THAT(
      message(arrays + ", { int32 = 1 }", "negate_and_count"),
      HasSubstr(
          "is double* values, but args gives the float32 array 'input'; add type = \"float64\""));
  EXPECT_THAT(message(arrays, "twise"), HasSubstr("did you mean 'twice'"));
}

TEST(Compiler, BuildsEveryExampleOnBothRoutes) {
  if (!have_compiler()) return;
  for (const auto& entry : std::filesystem::directory_iterator("data/examples")) {
    if (entry.path().extension() != ".toml") continue;
    const Plan plan = make_plan(read_pipeline(entry.path()), io::open_inputs);
    for (const Step& step : plan.steps) {
      const Program program = call_of(plan, step).program.value_or(Program{});
      if (program.code.form == Code::Form::plugin) continue;
      EXPECT_NO_THROW(compile_and_check(program, step.name == "corrected")) << entry.path();
    }
  }
}

TEST(Compiler, NvccBuildsTheReproducerOfSourceAndOfPtx) {
  if (!have_compiler()) return;
  for (const char* name : {"data/examples/tile_halo.toml", "data/examples/past_the_end.toml"}) {
    const Plan plan = make_plan(read_pipeline(name), io::open_inputs);
    Program program = call_of(plan, plan.steps[1]).program.value_or(Program{});
    if (program.code.form == Code::Form::source)
      program.code.content += "#define width 5\n#define T float\nint main() { return 0; }\n";
    const reproduce::CudaProgram written =
        reproduce::cuda_program({.step = plan.steps[1],
                                 .timeout = 1,
                                 .kernels = user::ptx_signatures(program.code.content)},
                                program, {.name = "cuda"});
    const Folder folder;
    std::ignore = folder.write("repro.cu", written.source);
    const std::string path =
        "PATH=" + shell_word(find_cuda_program("nvcc").value_or("").parent_path()) + ":$PATH ";
    const Finished nvcc = run_to_end(
        {"/bin/sh", "-c", path + written.build_line() + " --Werror=all-warnings"}, folder / "", {});
    EXPECT_EQ(nvcc.status, 0) << nvcc.printed;
  }
}

TEST(Starter, IsAPipelineThatFitsItsKernel) {
  const Folder folder;
  const std::string file =
      folder.write("my \"kernel\".cu",
                   "// __global__ void not_this(int n) {}\n__global__ void declared_only(int);\n"
                   "extern \"C\" __global__ void __launch_bounds__(256)\nblur(const double "
                   "*__restrict__ src, /* result */ double dst[], unsigned w, size_t h) {}");
  const Code code = user::read_kernel(file);
  const Plan plan = make_plan(
      parse_pipeline(user::starter_pipeline(code, user::source_signatures(code.content)), "p.toml"),
      io::open_inputs);
  ASSERT_THAT(names_of(plan.steps), ElementsAre("blur"));
  const Program program = call_of(plan, plan.steps[0]).program.value_or(Program{});
  EXPECT_THAT(names_of(program.buffers), ElementsAre("input", "dst"));
  EXPECT_THAT(program.launches[0].grid, ElementsAre(32, 32, 1));
  if (have_compiler()) compile_and_check(program);
}

TEST(Starter, GoesByNamesWhereNothingIsConst) {
  const Code code{.content =
                      "namespace a { namespace { __global__ void k(float* odata, float* idata, "
                      "float* b, int M, int N) { } } }\n__global__ void after(float* x) {}"};
  const std::string text = user::starter_pipeline(code, user::source_signatures(code.content));
  for (const char* part : {R"(entry = "a::k")", R"(entry = "after")", R"({ output = "odata")",
                           R"({ input = "b")", "\nb = \"sample:"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(text, testing::Not(HasSubstr(R"(int32 = "size")")));
}

const std::string with_host_code = "tests/gpu/with_host_code.cu";

TEST(Compiler, NvccTakesWhatNvrtcRefusesByPlainNames) {
  if (!have_compiler()) return;
  const auto scaling = [](const std::string& type) {
    return program_of(
        "entry = 'scale<__half>'\ngrid = 1\nblock = 1\nconstants = { gain = { float32 = 2 } }\n"
        "args = [{ output = 'o', type = '" +
            type + "' }, { input = 'input', type = 'float16' }, { int32 = 1 }]",
        with_host_code);
  };
  const Program program = scaling("float16");
  const user::Compiled compiled = user::compile(user::compilation_of(program, 90, false));
  EXPECT_THAT(compiled.compiler, testing::StartsWith("nvcc "));
  EXPECT_THAT(compiled.variables.at("gain"), testing::EndsWith("7project4gainE"));
  const Signature& kernel = compiled.kernels.at("scale<__half>");
  user::check_arguments(kernel, program.launches[0], program.buffers);
  const Program wide = scaling("float32");
  EXPECT_THAT(
      refusal<CodeError>([&] { user::check_arguments(kernel, wide.launches[0], wide.buffers); }),
      HasSubstr("add type = \"float16\""));
}

TEST(Starter, GoesByWhatTheCodeReadsAndWrites) {
  if (!have_compiler()) return;
  const std::string text = user::starter_for(with_host_code, {installation()});
  for (const char* part : {R"({ output = "d_Dst" })", R"({ input = "input" }, )",
                           R"({ output = "second", type = "float16" })",
                           R"({ output = "third", zero = true, type = "int32" })"})
    EXPECT_THAT(text, HasSubstr(part));
}

TEST(Starter, GoesByTheTextOfSourceThatDoesNotCompile) {
  const Code code{.content =
                      "#include <absent.h>\n__global__ void k(float* C, float* A, float* B) { "
                      "C[A[0] == 1] = A[1]; B[0] += 1; }"};
  const std::string text = user::starter_pipeline(code, user::source_signatures(code.content));
  for (const char* part : {R"({ output = "C")", R"({ input = "input")", R"({ in_place = "B")"})
    EXPECT_THAT(text, HasSubstr(part));
}

TEST(Signature, AVariableIsFoundByItsPlainName) {
  const std::string ptx =
      ".const .b8 _ZN1a5tableE[4];\n.const .b8 _ZN1b5tableE[4];\n.const .b8 _ZL4taps[4];";
  EXPECT_EQ(user::variable_symbol(ptx, "taps"), "_ZL4taps");
  EXPECT_EQ(user::variable_symbol(ptx, "b::table"), "_ZN1b5tableE");
  EXPECT_THAT(refusal<CodeError>([&] { user::variable_symbol(ptx, "table"); }),
              HasSubstr("a::table and b::table"));
}

TEST(Signature, IsReadFromPtx) {
  const auto found = user::ptx_signatures(
      ".visible .entry _ZN2ns4blurIfEEvPKT_4PairIiiE(\n\t.param .u64 .ptr .align 1 a, // "
      "first\n\t.param .align 4 .b8 b[8]\n)\n{ }\n.entry bare\n{ }");
  ASSERT_THAT(names_of(found), ElementsAre("ns::blur<float>", "bare"));
  EXPECT_EQ(found[0].parameters.at(0).type, "float const*");
  EXPECT_EQ(found[0].parameters.at(1).size, 8);
}

TEST(Sanitizer, ItsFirstRecordIsTheFinding) {
  EXPECT_EQ(diagnose::sanitizer_finding(
                "========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n"),
            "");
  EXPECT_EQ(diagnose::sanitizer_finding(
                "========= COMPUTE-SANITIZER\n========= Invalid __global__ write of size 4 bytes\n"
                "=========     at k+0x70 in k.cu:5\n========= \n========= Invalid again\n"),
            "Invalid __global__ write of size 4 bytes at k+0x70 in k.cu:5");
}

}  // namespace
}  // namespace lockstep::test
