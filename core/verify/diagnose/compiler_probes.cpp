#include <algorithm>

#include <fmt/format.h>

#include "core/backend/user/code.hpp"
#include "core/verify/compare/compare.hpp"
#include "core/verify/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

class CompilerProbes {
 public:
  explicit CompilerProbes(DiagnosisContext& context)
      : context_(context), failed_(context.trial().report.judgement.verdict == Verdict::failed) {}

  void compare_native_and_jit(Side& other) {
    const auto by = [](const std::string& compiler) {
      return compiler.empty() ? "" : ", compiled by " + compiler;
    };
    const ExperimentRun outcome = attempt("on " + other.name(), other, {});
    if (outcome.unable) return;
    if (!outcome.right()) return try_levels(other);
    if (other.name() == context_.sides().reference.name() && !failed_) {
      return context_.findings.add(
          Cause::compiler,
          fmt::format("The result on {}{}, is not that on {}{}. Only a reference "
                      "on the CPU can say which is right.",
                      context_.sides().tested.name(), by(context_.trial().report.compiler),
                      other.name(), by(outcome.result.compiler)));
    }
    context_.findings.add(
        Cause::compiler,
        fmt::format(
            "It is {} on {}{}, and not on {}{}. That is a compiler's bug, undefined behaviour, or "
            "code that depends on the target architecture.",
            good(), other.name(), by(outcome.result.compiler), context_.sides().tested.name(),
            by(context_.trial().report.compiler)));
  }

  /// Tries lower optimisation levels, from the highest down. A stage that fails needs a new worker
  /// each time, so it is tried only at level 0.
  void try_levels(Side& side) {
    const std::optional<Program>& program = context_.program();
    if (!program) return;
    const Code::Form form = program->code.form;
    const bool jit = side.info().environment.contains("backend") &&
                     side.info().environment.at("backend").starts_with("cuda-jit");
    if (form > Code::Form::ptx && !(form == Code::Form::fatbin && jit)) return;
    Names right;
    for (int level = failed_ ? 0 : (jit ? 3 : 2); level >= 0; --level) {
      if (attempt(fmt::format("on {} at optimisation level {}", side.name(), level), side,
                  {.optimisation = level})
              .right()) {
        right.push_back(std::to_string(level));
      }
    }
    if (right.empty()) return;
    context_.findings.add(Cause::optimisation,
                          fmt::format("On {} it is {} at level {}, and not at the usual {}.",
                                      side.name(), good(), join(right, " and "), jit ? 4 : 3));
  }

  void try_flags(const Code& code) {
    if (failed_) return;
    const auto cures = [&](const char* what, const Tuning& tuning, Cause cause) {
      if (user::tuned_flags(code, tuning) == code.flags ||
          !attempt(what, context_.sides().tested, tuning).right())
        return false;
      context_.findings.add(cause, fmt::format("It is {} {}.", good(), what));
      return true;
    };
    const bool unfused = std::ranges::any_of(
        code.flags, [](const std::string& flag) { return flag.ends_with("fmad=false"); });
    const bool cured =
        cures("without the fast-math flags", {.precise_math = true}, Cause::fast_math) ||
        (unfused ? cures("with --fmad=true", {.flags = {"--fmad=true"}}, Cause::fma)
                 : cures("with --fmad=false", {.flags = {"--fmad=false"}}, Cause::fma));
    if (!cured)
      cures("with -G, which turns off all optimisation", {.flags = {"-G"}}, Cause::optimisation);
  }

 private:
  [[nodiscard]] std::string good() const {
    if (!context_.has_reference()) return "steady";
    return context_.sides().reference.runs_kernels()
               ? "the same as on " + context_.sides().reference.name()
               : "right";
  }

  /// A setting counts as right only if it is right with each poison, as in the comparison.
  ExperimentRun attempt(const std::string& what, Side& side, const Tuning& tuning) {
    ExperimentRun first = context_.run(what, Checks::for_run(0), side, tuning);
    const Index runs = context_.trial().report.unsteady ? 8 : usual_repeats;
    for (Index run = 1; run < runs && first.right(); ++run) {
      ExperimentRun next = context_.run(what, Checks::for_run(run), side, tuning);
      if (next.right() && context_.differ(first, next)) next.failure = "its runs disagree";
      if (!next.right()) first = next;
    }
    context_.log(what, first.text());
    return first;
  }

  DiagnosisContext& context_;
  bool failed_;
};

}  // namespace

void probe_compilers(DiagnosisContext& context, const BackendOpener& open) {
  Side& tested = context.sides().tested;
  const std::optional<Program>& program = context.program();
  // A plugin or a cubin is the same machine code with and without JIT.
  if (!tested.runs_kernels() || (program && (program->code.form == Code::Form::plugin ||
                                             program->code.form == Code::Form::cubin)))
    return;
  CompilerProbes probes(context);
  if (program && program->code.form == Code::Form::source) probes.try_flags(program->code);
  probes.try_levels(tested);
  if (const auto gpu = gpu_named(tested.name())) {
    Side other(name_of(Gpu{gpu->ordinal, !gpu->jit}), open);
    probes.compare_native_and_jit(other);
  }
}

}  // namespace lockstep::diagnose
