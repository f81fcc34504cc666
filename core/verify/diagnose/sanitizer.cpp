#include <array>
#include <future>

#include <fmt/format.h>

#include "core/verify/diagnose/probes.hpp"

namespace lockstep::diagnose {
namespace {

constexpr std::string_view margin = "=========";

SanitizerRun run_under(const std::string& sanitizer, const std::string& tool,
                       const std::string& backend, const StageCase& work, WorkerOptions options) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "log";
  // In a memory pool, and without padding, a short overrun lands in the next buffer unseen.
  options.launcher = {"/usr/bin/env",
                      "LOCKSTEP_MEMORY_POOL=0",
                      sanitizer,
                      "--tool",
                      tool,
                      "--log-file",
                      file,
                      "--print-limit",
                      "3",
                      "--show-backtrace",
                      "no",
                      "--target-processes",
                      "application-only"};
  if (tool == "memcheck")
    options.launcher.insert(options.launcher.end(),
                            {"--report-api-errors", "no", "--padding", "1024"});
  SanitizerRun log{tool};
  try {
    const auto worker = start_worker(backend, options);
    // The call has no checks: guards would hide an overrun from the tool, and poison would count as
    // written.
    Call call = work.call_on(worker->info().precision);
    if (call.program && call.program->code.form == Code::Form::source)
      call.program->tuning.flags = {"-lineinfo"};
    Handles inputs;
    for (const auto& [port, array] : work.inputs) inputs.emplace(port, worker->put(array));
    worker->run(call, inputs, Monitor{options.stop}.quiet());
  } catch (const Cancelled&) {
    log.trouble = "the budget ran out";
  } catch (const std::exception& error) {
    log.trouble = dynamic_cast<const Hang*>(&error) ? "it took too long" : message_of(error);
  }
  if (std::filesystem::exists(file)) log.found = sanitizer_finding(read_file(file));
  return log;
}

void add_tool_finding(DiagnosisContext& context, const std::string& tool,
                      const std::string& found) {
  const std::string evidence = tool + ": " + found;
  const auto says = [&](const char* text) { return found.find(text) != std::string::npos; };
  if (tool == "racecheck" && says("Race reported")) context.findings.add(Cause::race, evidence);
  if (tool == "synccheck" && says("Barrier error")) context.findings.add(Cause::race, evidence);
  if (tool == "initcheck" && says("Uninitialized"))
    context.findings.add(Cause::uninitialised_read, evidence);
  if (tool != "memcheck" || !says("Invalid")) return;
  Cause cause = says(" read of") ? Cause::out_of_bounds_read : Cause::out_of_bounds_write;
  if (context.findings.has(Cause::illegal_address)) cause = Cause::illegal_address;
  context.findings.add(cause, evidence);
}

}  // namespace

std::string sanitizer_finding(const std::string& log) {
  constexpr std::size_t most_lines = 5;
  constexpr std::size_t longest = 160;  // A template's name can run to thousands of characters.
  Names record;
  for (const std::string& marked : split(log, '\n')) {
    if (!marked.starts_with(margin)) continue;
    const std::string line = split(marked.substr(margin.size()), '\n').front();
    if (line == "COMPUTE-SANITIZER" || (line.empty() && record.empty())) continue;
    if (line.empty() || line.find("SUMMARY:") != std::string::npos || record.size() == most_lines)
      break;
    record.push_back(line.size() > longest ? line.substr(0, longest / 2) + "..." +
                                                 line.substr(line.size() - longest / 2)
                                           : line);
  }
  return join(record, " ");
}

std::vector<SanitizerRun> run_sanitizer(const std::string& backend, const StageCase& work,
                                        const WorkerOptions& options, bool initcheck) {
  const auto sanitizer = find_cuda_program("compute-sanitizer");
  if (!sanitizer || !gpu_named(backend)) return {};
  std::vector<std::future<SanitizerRun>> running;
  Names tools{"memcheck", "racecheck", "synccheck"};
  if (initcheck) tools.emplace_back("initcheck");
  running.reserve(tools.size());
  for (const std::string& tool : tools)
    running.push_back(std::async(std::launch::async, run_under, sanitizer->string(), tool, backend,
                                 work, options));
  std::vector<SanitizerRun> runs(running.size());
  std::ranges::transform(running, runs.begin(), [](auto& run) { return run.get(); });
  return runs;
}

bool read_sanitizer(DiagnosisContext& context, const std::vector<SanitizerRun>& runs) {
  if (runs.empty()) {
    context.log("compute-sanitizer", gpu_named(context.sides().tested.name())
                                         ? "not tried: it is not installed"
                                         : "not tried: it cannot be put around a worker: command");
  }
  bool no_hazard = false;
  for (const auto& [tool, found, trouble] : runs) {
    const bool clean = found.empty() && trouble.empty();
    no_hazard = no_hazard || (clean && tool == "racecheck");
    context.log("compute-sanitizer's " + tool,
                clean ? "finds nothing" : (found.empty() ? "did not finish: " + trouble : found));
    add_tool_finding(context, tool, found);
  }
  return no_hazard;
}

}  // namespace lockstep::diagnose
