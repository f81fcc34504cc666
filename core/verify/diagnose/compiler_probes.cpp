#include <algorithm>

#include <fmt/format.h>

#include "core/backend/module.hpp"
#include "core/backend/user/code.hpp"
#include "core/verify/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

/// A setting counts as right only if it is right with each poison, as in the comparison.
ExperimentRun try_setting(DiagnosisContext& context, const std::string& what,
                          const Tuning& tuning) {
  ExperimentRun first = context.run(what, Checks::for_run(0), tuning);
  for (Index run = 1; run < usual_repeats && first.right(); ++run) {
    ExperimentRun next = context.run(what, Checks::for_run(run), tuning, &first);
    if (next.right() && context.differ(first, next)) next.failure = "its runs disagree";
    if (!next.right()) first = next;
  }
  context.log(what, first.text());
  return first;
}

std::string compiled_by(const std::string& compiler) {
  return compiler.empty() ? "" : ", compiled by " + compiler;
}

}  // namespace

std::vector<DiagnosisContext::Branch> compiler_branches(const DiagnosisContext& context) {
  Side& tested = context.sides().tested;
  const std::optional<Program>& program = context.program();
  const Code::Form form = program ? program->code.form : Code::Form::source;
  // A plugin or a cubin is the same machine code with and without JIT.
  if (!tested.runs_kernels() || form == Code::Form::plugin || form == Code::Form::cubin) return {};
  const bool failed = context.trial().report.judgement.verdict == Verdict::failed;
  const std::string& reference = context.sides().reference.name();
  std::string good =
      context.sides().reference.runs_kernels() ? "the same as on " + reference : "right";
  if (!context.has_reference()) good = "steady";

  std::vector<DiagnosisContext::Branch> branches;
  const auto add = [&](const std::string& backend, const std::string& what, const Tuning& tuning,
                       Cause cause) {
    branches.push_back({what, backend, [=](DiagnosisContext& own) {
                          if (try_setting(own, what, tuning).right())
                            own.findings.add(cause, fmt::format("It is {} {}.", good, what));
                        }});
  };
  if (program && form == Code::Form::source && !failed) {
    const Code& code = program->code;
    if (user::tuned_flags(code, {.precise_math = true}) != code.flags)
      add(tested.name(), "without the fast-math flags", {.precise_math = true}, Cause::fast_math);
    const bool unfused = std::ranges::any_of(
        code.flags, [](const std::string& flag) { return flag.ends_with("fmad=false"); });
    const std::string fmad = unfused ? "--fmad=true" : "--fmad=false";
    add(tested.name(), "with " + fmad, {.flags = {fmad}}, Cause::fma);
    add(tested.name(), "with -G, which turns off all optimisation", {.flags = {"-G"}},
        Cause::optimisation);
  }
  const Environment& facts = tested.info().environment;
  const bool jit = facts.contains("backend") && facts.at("backend").starts_with("cuda-jit");
  if (program && (form != Code::Form::fatbin || jit))
    add(tested.name(), fmt::format("on {} at optimisation level 0", tested.name()),
        {.optimisation = 0}, Cause::optimisation);

  const auto gpu = gpu_named(tested.name());
  if (!gpu) return branches;
  const std::string other = name_of(Gpu{gpu->ordinal, !gpu->jit});
  const std::string ours = tested.name() + compiled_by(context.trial().report.compiler);
  branches.push_back(
      {"on " + other, other, [=](DiagnosisContext& own) {
         const ExperimentRun outcome = try_setting(own, "on " + other, {});
         if (!outcome.right()) return;
         const std::string theirs = other + compiled_by(outcome.result.compiler);
         own.findings.add(
             Cause::compiler,
             other == reference && !failed
                 ? fmt::format("The result on {}, is not that on {}. Only a reference on the CPU "
                               "can say which is right.",
                               ours, theirs)
                 : fmt::format("It is {} on {}, and not on {}. That is a compiler's bug, undefined "
                               "behaviour, or code that depends on the target architecture.",
                               good, theirs, ours));
       }});
  return branches;
}

}  // namespace lockstep::diagnose
