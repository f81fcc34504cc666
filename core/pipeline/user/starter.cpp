#include "core/pipeline/user/starter.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include <fmt/format.h>

#include "core/backend/user/access.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/user/compiler.hpp"
#include "core/backend/user/signature.hpp"
#include "core/base/error.hpp"
#include "core/pipeline/setting.hpp"
#include "core/pipeline/user/declare.hpp"

namespace lockstep::user {
namespace {

constexpr const char* blank = "FILL_IN";

/// Guesses from its name which size an integer parameter holds.
std::string usual_meaning(const std::string& name) {
  const std::map<std::string, Names> meanings{
      {"width", {"width", "w", "nx", "cols", "columns", "ncols"}},
      {"height", {"height", "h", "ny", "rows", "nrows"}},
      {"depth", {"depth", "nz"}},
      {"size", {"size", "n", "count", "len", "length", "total"}}};
  for (const auto& [meaning, names] : meanings) {
    if (std::ranges::count(names, lower_case(name)) > 0) return meaning;
  }
  return blank;
}

class Starter {
 public:
  Starter(const Signature& kernel, std::set<std::string>& further_inputs)
      : kernel_(kernel), further_inputs_(further_inputs) {
    for (const KernelParameter& parameter : kernel.parameters) {
      const ParameterKind kind = classify(parameter);
      pointers_ += is_pointer(parameter) ? 1 : 0;
      integers_ += !kind.pointer && kind.element && is_integer(*kind.element) ? 1 : 0;
      any_named_result_ = any_named_result_ || (kind.pointer && is_named_result(parameter));

      any_constant_ = any_constant_ || (kind.pointer && kind.constant) || is_texture(parameter);
    }
  }

  std::string stage(const std::string& id, const Code& code) {
    std::vector<Names> rows;
    rows.reserve(kernel_.parameters.size());
    for (const KernelParameter& parameter : kernel_.parameters) {
      rows.push_back({"{ " + argument(parameter) + " },", "# " + spelling_of(parameter)});
    }
    const char* launch =
        planar_ ? "threads = [\"width\", \"height\"] # or grid, in blocks\nblock = [16, 16]"
                : "threads = \"size\" # or grid, in blocks\nblock = 256";
    return fmt::format(
        "\n[[stage]]\nid = {}\nkind = \"kernel\"\ninput = \"data\"\nfile = {}\nentry = {}\n{}\n"
        "shared = 0 # bytes of dynamic shared memory\nargs = [\n{}]\n"
        "# reference = {{ kind = \"transpose\" }} # what it should equal: `lockstep stages` lists "
        "the kinds\n",
        toml_string(id), toml_string(code.file),
        toml_string(!kernel_.template_guess.empty() ? fmt::format("{}<{}>", kernel_.name, blank)
                                                    : kernel_.name),
        launch, format_table(rows, "  "));
  }

 private:
  static bool is_texture(const KernelParameter& parameter) {
    return parameter.type.find("cudaTextureObject_t") != std::string::npos;
  }

  static bool is_named_result(const KernelParameter& parameter) {
    const std::string name = lower_case(parameter.name);
    return name.find("out") != std::string::npos || name.ends_with("odata") ||
           name.find("dst") != std::string::npos || name.starts_with("dest") ||
           name.starts_with("res");
  }

  static bool is_pointer(const KernelParameter& parameter) {
    return classify(parameter).pointer || (parameter.type.empty() && parameter.size == 8);
  }

  std::string argument(const KernelParameter& parameter) {
    const ParameterKind kind = classify(parameter);
    if (is_texture(parameter))
      return fmt::format(R"(texture = "{}", filter = "point")", input_name(parameter));
    if (is_pointer(parameter)) {
      const std::string type =
          kind.half ? name_of(*kind.half) : (kind.element ? name_of(*kind.element) : "");
      return buffer(parameter, kind) + (type.empty() ? "" : fmt::format(", type = \"{}\"", type));
    }
    if (kind.half && !parameter.type.ends_with('2'))
      return fmt::format("{} = \"{}\"", name_of(*kind.half), blank);
    if (kind.element && is_complex(*kind.element))
      return fmt::format("{0} = [\"{1}\", \"{1}\"]", name_of(*kind.element), blank);
    if (!kind.element && parameter.size != 4)
      return fmt::format("struct = [{{ int32 = \"{}\" }}]", blank);
    const DType type = kind.element.value_or(DType::int32);
    std::string meaning = is_integer(type) ? usual_meaning(parameter.name) : blank;
    if (meaning == "size" && integers_ > 1) meaning = blank;  // It may be N of M, N and K.
    planar_ = planar_ || meaning == "height";
    return fmt::format("{} = \"{}\"", name_of(type), meaning);
  }

  std::string buffer(const KernelParameter& parameter, const ParameterKind& kind) {
    const bool last = --pointers_ == 0;
    const Access access = parameter.access == Access::unknown
                              ? guessed_access(parameter, kind, last)
                              : parameter.access;
    if (access == Access::reads) return fmt::format("input = \"{}\"", input_name(parameter));
    if (access == Access::updates) return fmt::format("in_place = \"{}\"", input_name(parameter));
    return fmt::format("output = \"{}\"{}", name_for(parameter, "output", ++outputs_),
                       access == Access::writes ? "" : ", zero = true");
  }

  /// If neither const nor a name says otherwise, the last array is taken to be the output.
  [[nodiscard]] Access guessed_access(const KernelParameter& parameter, const ParameterKind& kind,
                                      bool last) const {
    if (any_constant_) return kind.constant ? Access::reads : Access::writes;
    if (any_named_result_) return is_named_result(parameter) ? Access::writes : Access::reads;
    if (!last) return Access::reads;
    return inputs_ == 0 ? Access::updates : Access::writes;
  }

  std::string input_name(const KernelParameter& parameter) {
    return ++inputs_ == 1 ? "input"
                          : *further_inputs_.insert(name_for(parameter, "input", inputs_)).first;
  }

  static std::string name_for(const KernelParameter& parameter, const std::string& role,
                              int number) {
    if (!parameter.name.empty() && !is_reserved(parameter.name) && parameter.name != "input")
      return parameter.name;
    return number == 1 ? role : role + std::to_string(number);
  }

  const Signature& kernel_;
  std::set<std::string>& further_inputs_;
  int integers_ = 0;
  bool any_named_result_ = false;
  int pointers_ = 0;
  int inputs_ = 0;
  int outputs_ = 0;
  bool any_constant_ = false;

  bool planar_ = false;
};

/// Compiles the code to see what its kernels read and write, and returns whether it compiles. With
/// `entries`, that includes its templates.
bool add_accesses(std::vector<Signature>& kernels, const Code& code, bool entries) try {
  Compilation job{.code = code, .architecture = 90, .for_jit = true};
  for (const Signature& kernel : entries ? kernels : std::vector<Signature>())
    job.entries.push_back(kernel.name + kernel.template_guess);
  const Compiled compiled = compile(job);
  const std::vector<Signature> made = ptx_signatures(compiled.image);
  for (Signature& kernel : kernels) {
    const Signature* same = entries ? &compiled.kernels.at(kernel.name + kernel.template_guess)
                                    : find_named(made, kernel.name);
    if (same) find_accesses(compiled.image, same->symbol, kernel.parameters);
  }
  return true;
} catch (const Error&) {
  return false;
}

std::vector<Signature> kernels_in(const Code& code, const WorkerOptions& options) {
  if (code.form == Code::Form::source) {
    std::vector<Signature> kernels = source_signatures(code.content);
    if (!add_accesses(kernels, code, true)) add_accesses(kernels, code, false);
    return kernels;
  }
  if (code.form == Code::Form::ptx) {
    std::vector<Signature> kernels = ptx_signatures(code.content);
    for (Signature& kernel : kernels) find_accesses(code.content, kernel.symbol, kernel.parameters);
    return kernels;
  }
  const bool only_ptx = code.form == Code::Form::fatbin && fatbin_part(code.content, false).empty();
  try {
    return start_worker(only_ptx ? "cuda-jit" : "cuda", options)->inspect(code);
  } catch (const Unavailable& error) {
    throw Unavailable(
        fmt::format("only the driver can list the kernels of {}, and {}", code.file, error.what()));
  }
}

}  // namespace

std::string starter_pipeline(const Code& code, const std::vector<Signature>& kernels) {
  if (kernels.empty()) throw InputError(code.file + " defines no kernel");
  std::string stages;
  std::set<std::string> inputs;
  Names ids{"data"};
  for (const Signature& kernel : kernels) {
    std::string id = kernel.name;
    std::ranges::replace_if(id, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    if (std::ranges::count(ids, id) > 0) id += "_" + std::to_string(ids.size());
    stages += Starter(kernel, inputs).stage(ids.emplace_back(id), code);
  }
  std::string text = fmt::format(
      "# Check the roles and sizes, which are guesses, and replace each {}.\n"
      "format = 1\n\n[inputs]\ndata = \"sample:noise-512x512\" # or --input data=FILE\n",
      blank);
  inputs.erase("data");
  for (const std::string& name : inputs) text += name + " = \"sample:waves-512x512\"\n";
  return text + stages;
}

std::string starter_for(const std::filesystem::path& file, const WorkerOptions& options) {
  const Code code = read_kernel(file);
  return starter_pipeline(code, kernels_in(code, options));
}

}  // namespace lockstep::user
