#include "core/verify/reproduce/cuda_program.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/backend/user/code.hpp"
#include "core/backend/user/compiler.hpp"
#include "core/backend/user/nvcc.hpp"
#include "core/backend/user/signature.hpp"
#include "core/verify/reproduce/harness.hpp"

namespace lockstep::reproduce {
namespace {

std::string fact(const BackendInfo& backend, const std::string& name,
                 const std::string& otherwise) {
  const auto found = backend.environment.find(name);
  return found == backend.environment.end() ? otherwise : found->second;
}

std::string literal(const Field& field) {
  return with_type(field.type, [&]<class T>(T value) -> std::string {
    std::memcpy(&value, &field.bits, sizeof value);
    if constexpr (std::is_integral_v<T>) {
      return fmt::format("({}_t){}{}", name_of(field.type), +value, sizeof value == 8 ? "LL" : "");
    } else {
      const char* type = sizeof value == 4 ? "float" : "double";
      if (std::isnan(value)) return fmt::format("({})NAN", type);
      if (std::isinf(value)) return fmt::format("({}){}INFINITY", type, value < 0 ? "-" : "");
      return fmt::format("({}){:.16e}", type, static_cast<double>(value));
    }
  });
}

/// Embeds bytes in C source: text as a string literal for each line, and anything else as numbers.
std::string embedded(const std::string& bytes, bool text) {
  std::string out =
      std::string("\nalignas(16) const unsigned char code[] =") + (text ? "\n    \"" : " {");
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const auto c = static_cast<unsigned char>(bytes[i]);
    if (!text) {
      out += fmt::format("{}{},", i % 24 == 0 ? "\n    " : "", c);
    } else if (c == '\n') {
      out += "\\n\"\n    \"";
    } else {
      const bool plain = c == '\t' || (c >= ' ' && c < 127 && c != '"' && c != '\\' && c != '?');
      out += plain ? std::string(1, bytes[i]) : fmt::format("\\{:03o}", c);
    }
  }
  return out + (text ? "\";\n" : "};\n") +
         "\nconst unsigned char* image(size_t* size) {\n  *size = sizeof code;\n  return "
         "code;\n}\n";
}

class ProgramWriter {
 public:
  ProgramWriter(const diagnose::FailingCase& failing_case, const Program& program,
                const BackendInfo& backend)
      : failing_case_(failing_case),
        program_(program),
        code_(program.code),
        names_(user::compilation_of(program, 0, false)),
        source_(code_.form == Code::Form::source),
        jit_(fact(backend, "backend", backend.name).starts_with("cuda-jit")),
        architecture_(fact(backend, "architecture", "sm_75")) {}

  [[nodiscard]] CudaProgram write() const {
    CudaProgram written{.flags = flags()};
    std::string harness_text = harness;
    for (const auto& [mark, words] :
         {std::pair("POISONS", poison::cycle), {"GUARDS", poison::guard_cycle}}) {
      harness_text.replace(harness_text.find(mark), std::strlen(mark),
                           fmt::format("{:#x}", fmt::join(words, ", ")));
    }
    harness_text.replace(harness_text.find("CLIP"), 4, fmt::format("{}", rms_clip));
    const std::string head = fmt::format(
        "// Build and run this in the folder that holds its .npy files:\n//   {} && ./repro\n"
        "// It exits with 1 if the failure shows, 0 if it does not, and 2 if it cannot run.\n"
        "// An argument picks the GPU. The code under test is at the end.\n",
        written.build_line());
    // The user's code comes last, where its macros cannot affect the harness.
    written.source = head + harness_text;
    if (source_) {
      written.source += "\n" + hooks(false) + main_function() + "\n#define main unused_main\n" +
                        code_.content + "\n" + hooks(true);
    } else {
      written.source += "\nconst unsigned char* image(size_t* size);\n" + loader() +
                        main_function() + embedded(image(), code_.form == Code::Form::ptx);
    }
    return written;
  }

 private:
  [[nodiscard]] bool assembles() const { return code_.form == Code::Form::ptx && !jit_; }
  [[nodiscard]] std::string image() const {
    return code_.form == Code::Form::fatbin ? user::fatbin_part(code_.content, jit_)
                                            : code_.content;
  }

  [[nodiscard]] Names flags() const {
    Names flags{"-arch=" + architecture_};
    if (!source_) {
      flags.emplace_back("-lcuda");
      if (assembles()) flags.emplace_back("-lnvJitLink");
      return flags;
    }
    const std::string& compiler = failing_case_.trial.report.compiler;
    if (jit_) {
      const std::size_t at = compiler.find("compute_");
      const std::string target =
          at == std::string::npos ? "compute_75" : split(compiler.substr(at), ' ').front();
      flags = {"-arch=" + target, "-code=" + target};
    }
    const bool whole_file = compiler.find("nvcc ") != std::string::npos;
    for (const std::string& flag : user::flags_for_nvcc(code_.flags, !jit_)) {
      if (flag.starts_with("-arch") || flag.starts_with("--gpu-architecture")) {
        flags.front() = flag;
      } else if (whole_file || !flag.starts_with("-I")) {  // The headers in quotes are inlined.
        flags.push_back(flag);
      }
    }
    // The file's host code is never called, so what it needs of its project may stay missing.
    if (whole_file) flags.emplace_back("-Xlinker=--unresolved-symbols=ignore-all");
    return flags;
  }

  [[nodiscard]] std::string loader() const {
    if (source_) return "";
    std::string text =
        assembles() ? "\n#include <cuda.h>\n#include <nvJitLink.h>\n" : "\n#include <cuda.h>\n";
    text +=
        "\nCUmodule load_module() {\n  CUmodule module;\n  size_t size = 0;\n  const void* code = "
        "image(&size);\n";
    if (assembles()) {
      const bool specific = contains_word(code_.content, architecture_ + "a");
      text += fmt::format(R"(  const char* options[] = {{"-arch={}{}"}};
  nvJitLinkHandle linker;
  repro::need(!nvJitLinkCreate(&linker, 1, options) &&
                  !nvJitLinkAddData(linker, NVJITLINK_INPUT_PTX, code, size, "kernel") &&
                  !nvJitLinkComplete(linker) && !nvJitLinkGetLinkedCubinSize(linker, &size),
              "the PTX does not assemble");
  std::vector<char> cubin(size);
  nvJitLinkGetLinkedCubin(linker, cubin.data());
)",
                          architecture_, specific ? "a" : "");
    }
    return text +
           fmt::format(
               "  repro::need((cudaError_t)cuModuleLoadData(&module, {}));\n  return module;\n}}\n",
               assembles() ? "cubin.data()" : "code");
  }

  /// The functions through which main reaches the source's kernels and variables.
  [[nodiscard]] std::string hooks(bool define) const {
    std::string text;
    const auto add = [&](const Names& names, const char* form, const char* body) {
      for (std::size_t i = 0; i < names.size(); ++i) {
        text +=
            fmt::format(fmt::runtime(form), i) +
            (define ? fmt::format(fmt::runtime(body), user::qualified_name(code_.content, names[i]))
                    : ";  // " + names[i]) +
            "\n";
      }
    };
    add(names_.entries, "const void* repro_kernel_{}()", " {{ return (const void*)&{}; }}");
    add(names_.variables, "cudaError_t repro_variable_{}(void** repro_to)",
        " {{ return cudaGetSymbolAddress(repro_to, {}); }}");
    return text;
  }

  static Index number_of(const std::string& name, const Names& names) {
    return std::ranges::find(names, name) - names.begin();
  }

  static std::string variable(const std::string& buffer) { return "repro_" + buffer + "_"; }

  [[nodiscard]] std::string declare(const Buffer& buffer, std::size_t output) const {
    constexpr std::array roles{"INPUT", "OUTPUT", "IN_PLACE", "SCRATCH"};
    const auto file = [](bool there, const std::string& name) {
      return there ? '"' + name + '"' : "nullptr";
    };
    const StageDeclaration& stage = *failing_case_.step.declaration;
    const auto& limits = failing_case_.trial.expected.limits;
    const bool judged = buffer.is_result() && output < limits.size();
    const DType part = part_of(buffer.spec.dtype);
    const char half_kind = buffer.half == Half::float16 ? 'h' : 'b';
    return fmt::format(
        "  // {}\n  repro::Buffer {}(\"{}\", repro::{}, '{}', {}, {}, {},\n      {}, {}, {}, "
        "{});\n",
        fmt::format("{} [{}]", name_of(buffer.spec.dtype), fmt::join(buffer.spec.shape(), ", ")),
        variable(buffer.name), buffer.name, roles.at(static_cast<std::size_t>(buffer.role)),
        buffer.half ? half_kind : kind_of(part), buffer.half ? 2 : size_of(part),
        buffer.spec.bytes() / size_of(part), buffer.zero,
        file(buffer.is_read(), input_file(buffer.name)),
        file(judged && failing_case_.has_reference,
             judged ? result_file("expected", stage, output) : ""),
        file(judged && limits[output].kind != Limit::Kind::same_bits,
             judged ? result_file("limit", stage, output) : ""),
        judged && failing_case_.trial.report.judgement.diffuse ? limits[output].rms : 0);
  }

  [[nodiscard]] std::string expression(const Field& field) const {
    if (field.kind == Field::Kind::number) return literal(field);
    if (field.kind == Field::Kind::pointer)
      return variable(field.buffer) + ".data" +
             (field.inside ? fmt::format(" + {}", *field.inside) : "");
    const ArraySpec& spec = find_named(program_.buffers, field.buffer)->spec;
    const Sampling& sampling = field.sampling;
    const auto extent = [&](int back) {
      return sampling.flat || back > spec.rank() ? 0 : spec.extent(-back);
    };
    std::string address = sampling.address;
    address[0] = static_cast<char>(std::toupper(address[0]));
    return fmt::format(
        "repro::texture({}, {}, cudaExtent{{{}, {}, {}}}, cudaFilterMode{}, cudaAddressMode{}, {})",
        variable(field.buffer), is_complex(spec.dtype) ? 2 : 1, extent(1), extent(2), extent(3),
        sampling.interpolated ? "Linear" : "Point", address, sampling.normalized);
  }

  [[nodiscard]] std::string expression(const Argument& argument) const {
    if (argument.fields.size() == 1 && argument.size == size_of(argument.fields[0].type)) {
      return "repro::value(" + expression(argument.fields[0]) + ")";
    }
    std::string text = fmt::format("repro::Argument({})", argument.size);
    for (const Field& field : argument.fields)
      text += fmt::format("\n            .put({}, {})", field.offset, expression(field));
    return text;
  }

  [[nodiscard]] std::string set(const Constant& constant) const {
    const std::string* contents = constant.contents();
    const std::string find = source_
                                 ? fmt::format("repro_variable_{}(&repro_to)",
                                               number_of(constant.name, names_.variables))
                                 : fmt::format(
                                       "(cudaError_t)cuModuleGetGlobal((CUdeviceptr*)&repro_to, "
                                       "nullptr, module, \"{}\")",
                                       user::variable_symbol(code_.content, constant.name));
    return fmt::format(
        "    {{\n      void* repro_to;\n      repro::need({});\n      "
        "repro::need(cudaMemcpy(repro_to, {}, {}, cudaMemcpyDefault));\n    }}\n",
        find,
        contents ? variable(*contents) + ".data" : expression(constant.value) + ".bytes.data()",
        contents ? find_named(program_.buffers, *contents)->device_bytes() : constant.value.size);
  }

  [[nodiscard]] std::string start(const KernelLaunch& launch) const {
    const std::string grid = fmt::format("{}", fmt::join(launch.grid, ", "));
    const std::string block = fmt::format("{}", fmt::join(launch.block, ", "));
    if (source_) {
      return fmt::format(
          "      const void* repro_kernel = repro_kernel_{0}();\n"
          "      cudaFuncSetAttribute(repro_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, "
          "{3});\n"
          "      return cudaLaunchKernel(repro_kernel, dim3({1}), dim3({2}), repro_arguments, "
          "{3});\n",
          number_of(launch.entry, names_.entries), grid, block, launch.shared);
    }
    return fmt::format(
        "      CUfunction kernel;\n      repro::need((cudaError_t)cuModuleGetFunction(&kernel, "
        "module, \"{0}\"));\n"
        "      cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, {3});\n"
        "      return cuLaunchKernel(kernel, {1}, {2}, {3}, 0, repro_arguments, nullptr);\n",
        user::pick_kernel(failing_case_.kernels, launch.entry, code_.file).symbol, grid, block,
        launch.shared);
  }

  [[nodiscard]] std::string main_function() const {
    std::string text =
        "\nint main(int argc, char** argv) {\n  setenv(\"CUDA_CACHE_DISABLE\", \"1\", 1);\n"
        "  repro::need(cudaSetDevice(argc > 1 ? std::atoi(argv[1]) : 0));\n  "
        "repro::need(cudaFree(nullptr));\n";
    if (!source_) text += "  const CUmodule module = load_module();\n";
    Names buffers;
    std::size_t output = 0;
    for (const Buffer& buffer : program_.buffers) {
      text += declare(buffer, buffer.is_result() ? output++ : 0);
      buffers.push_back("&" + variable(buffer.name));
    }
    text += fmt::format("  return repro::repeat({}, {{{}}}, [&] {{\n",
                        failing_case_.trial.report.unsteady ? 200 : 4, join(buffers));
    for (const KernelLaunch& launch : program_.launches) {
      for (const Constant& constant : launch.constants) text += set(constant);
      text +=
          fmt::format("    repro::launch(\"{}\", {}, {{\n", launch.entry, failing_case_.timeout);
      for (const Argument& argument : launch.arguments)
        text += "        " + expression(argument) + ",\n";
      text += "    }, [&](void** repro_arguments) {\n" + start(launch) + "    });\n";
    }
    return text + "  });\n}\n";
  }

  const diagnose::FailingCase& failing_case_;
  const Program& program_;
  const Code& code_;
  user::Compilation names_;
  bool source_;
  bool jit_;
  std::string architecture_;
};

}  // namespace

std::string input_file(const std::string& port) {
  return port == "input" ? "input.npy" : "input_" + port + ".npy";
}

std::string result_file(const char* role, const StageDeclaration& stage, std::size_t output) {
  return role + (stage.outputs.size() > 1 ? "_" + stage.outputs.at(output).name : "") + ".npy";
}

std::string CudaProgram::build_line() const {
  Names words(flags.size());
  std::ranges::transform(flags, words.begin(), shell_word);
  return "nvcc repro.cu -o repro " + join(words, " ");
}

CudaProgram cuda_program(const diagnose::FailingCase& failing_case, const Program& program,
                         const BackendInfo& backend) {
  return ProgramWriter(failing_case, program, backend).write();
}

}  // namespace lockstep::reproduce
