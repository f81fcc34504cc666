#include "app/commands.hpp"

#include <map>

#include <fmt/format.h>

#include "app/terminal.hpp"
#include "core/compare/compare.hpp"
#include "core/io/inputs.hpp"
#include "core/io/outputs.hpp"
#include "core/io/summary.hpp"
#include "core/json_documents.hpp"
#include "core/pipeline/run.hpp"
#include "core/stage/reference.hpp"
#include "core/worker/client.hpp"
#include "core/worker/doctor.hpp"

namespace lockstep {
namespace {

bool json_to_file(const Arguments& arguments) {
  return !arguments.json.empty() && arguments.json != "-";
}

/// Commits the files, then prints. With `--json -`, standard output holds the JSON alone.
void publish(const Arguments& arguments, io::Outputs& outputs, const std::string& text,
             const std::string& json, const std::stop_token& stop) {
  if (json_to_file(arguments)) outputs.write(arguments.json, json);
  Monitor{stop}.check();
  outputs.commit();
  fmt::print(arguments.json == "-" ? stderr : stdout, "{}", text);
  if (arguments.json == "-") fmt::print("{}", json);
}

struct Saving {
  std::vector<Wire> targets;
  std::vector<io::Path> files;
};

Saving what_to_save(const Arguments& arguments) {
  Saving saving;
  if (!arguments.output.empty()) saving = {{Wire{}}, {arguments.output}};
  for (const std::string& text : arguments.save) {
    const std::string origin = "--save " + text;
    const auto [id, file] = split_assignment(text, '=', origin, "ID=FILE, as in minus_log=scan.h5");
    saving.targets.push_back({id, origin});
    saving.files.emplace_back(file);
  }
  if (saving.files.empty())
    throw InputError("run needs somewhere to write: -o FILE or --save ID=FILE");
  return saving;
}

std::unique_ptr<Backend> backend_for_run(const Arguments& arguments, const WorkerOptions& options) {
  if (!arguments.backend.empty()) return start_worker(arguments.backend, options);
  auto [backend, why_not_cuda] = start_default_worker(options);
  if (!why_not_cuda.empty()) fmt::print(stderr, "notice: using cpu, because {}\n", why_not_cuda);
  return std::move(backend);
}

ExitStatus run(const Arguments& arguments, const std::stop_token& stop) {
  const Pipeline pipeline = with_overrides(read_pipeline(arguments.subject), arguments.overrides);
  const auto [targets, files] = what_to_save(arguments);
  const Plan plan = make_plan(pipeline, io::open_inputs, targets);
  io::Outputs outputs(pipeline, plan.sources);
  for (const io::Path& file : files) outputs.reserve_array(file);
  if (json_to_file(arguments)) outputs.reserve(arguments.json);

  const auto backend = backend_for_run(arguments, {arguments.timeout, stop});
  Terminal terminal(plan, stop);
  std::vector<StageRun> stages;
  const std::vector<Array> results =
      run_plan(plan, *backend, terminal.observer(), [&](const StageRun& stage) {
        terminal.warn(stage.id, stage.warnings);
        stages.push_back(stage);
      });

  std::string text = run_text(backend->info(), stages);
  for (std::size_t i = 0; i < files.size(); ++i) {
    outputs.write(files[i], results[i], terminal.monitor("writing " + files[i].string()));
    text += fmt::format("\n{}: {}\n{}", files[i].string(), describe(results[i].spec()),
                        format_table(describe_attributes(results[i].spec()), "  "));
  }
  terminal.clear();
  publish(arguments, outputs, text, run_json(backend->info(), stages), stop);
  return ExitStatus::done;
}

ExitStatus compare(const Arguments& arguments, const std::stop_token& stop) {
  const Pipeline pipeline = with_overrides(read_pipeline(arguments.subject), arguments.overrides);
  const Plan plan = make_plan(pipeline, io::open_inputs);
  io::Outputs outputs(pipeline, plan.sources);
  if (json_to_file(arguments)) outputs.reserve(arguments.json);

  const std::string tested = arguments.backend.empty() ? "cuda" : arguments.backend;
  const auto open = [&](const std::string& name) {
    try {
      return start_worker(name, {arguments.timeout, stop});
    } catch (const Unavailable& error) {
      if (name != tested || !cuda_ordinal(name)) throw;
      throw Unavailable(fmt::format(
          "{}\nThe GPU was not checked. --backend cpu compares the two CPU precisions instead.",
          error.what()));
    }
  };
  Terminal terminal(plan, stop);
  const Report report = compare_plan(
      plan, {tested, arguments.reference, arguments.require_identical, open}, terminal.observer(),
      [&](const StageTrial& trial) { terminal.warn(trial.report.id, trial.report.warnings); });
  terminal.clear();
  publish(arguments, outputs, report_text(report), report_json(report), stop);
  return report.exit_status();
}

ExitStatus stages(const Arguments& arguments, const std::stop_token& /*stop*/) {
  if (!arguments.subject.empty()) {
    fmt::print("{}", stage_help(find_stage(arguments.subject)));
  } else {
    fmt::print("{}", arguments.markdown ? stage_reference() : stage_list());
  }
  return ExitStatus::done;
}

ExitStatus info(const Arguments& arguments, const std::stop_token& /*stop*/) {
  fmt::print("{}", io::summarize(io::open_data(arguments.subject)));
  return ExitStatus::done;
}

ExitStatus doctor(const Arguments& arguments, const std::stop_token& stop) {
  const Checkup checkup = check_up(arguments.backend, {arguments.timeout, stop});
  fmt::print("{}", checkup.text);
  return checkup.healthy ? ExitStatus::done : ExitStatus::unable;
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, const std::stop_token& stop) {
  const std::map<std::string, ExitStatus (*)(const Arguments&, const std::stop_token&)> commands{
      {"run", run}, {"compare", compare}, {"stages", stages}, {"info", info}, {"doctor", doctor}};
  return commands.at(arguments.command)(arguments, stop);
}

}  // namespace lockstep
