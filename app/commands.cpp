#include "app/commands.hpp"

#include <map>

#include <fmt/format.h>

#include "app/checks.hpp"
#include "app/publish.hpp"
#include "app/terminal.hpp"
#include "core/doctor/doctor.hpp"
#include "core/io/conversion.hpp"
#include "core/io/inputs.hpp"
#include "core/io/outputs.hpp"
#include "core/io/summary.hpp"
#include "core/json_documents.hpp"
#include "core/pipeline/run.hpp"
#include "core/stage/reference.hpp"
#include "core/user/code.hpp"
#include "core/user/starter.hpp"
#include "core/worker/client.hpp"

namespace lockstep {
namespace {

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
  if (!arguments.backends.empty()) return start_worker(arguments.backends.front(), options);
  auto [backend, why_not_cuda] = start_default_worker(options);
  tell_why_not_cuda(why_not_cuda);
  return std::move(backend);
}

ExitStatus run(const Arguments& arguments, const std::stop_token& stop) {
  if (!arguments.sweep.empty()) return run_sweep(arguments, stop);
  const Pipeline pipeline = with_overrides(read_pipeline(arguments.subject), arguments.overrides);
  const auto [targets, files] = what_to_save(arguments);
  const Plan plan = make_plan(pipeline, io::open_inputs, targets);
  io::Outputs outputs(pipeline, plan.sources);
  for (std::size_t i = 0; i < files.size(); ++i)
    outputs.reserve_array(files[i], plan.specs.at(plan.targets[i]));
  reserve_reports(arguments, outputs);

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
    outputs.write(files[i], results[i], terminal.monitor("writing " + files[i].string()),
                  {pipeline_text(pipeline), backend->info().environment});
    text += fmt::format("\n{}: {}\n{}", files[i].string(), describe(results[i].spec()),
                        format_table(describe_attributes(results[i].spec()), "  "));
  }
  terminal.clear();
  publish(arguments, outputs, text, run_json(backend->info(), stages), stop);
  return ExitStatus::done;
}

ExitStatus stages(const Arguments& arguments, const std::stop_token& /*stop*/) {
  if (!arguments.subject.empty()) {
    fmt::print("{}", stage_help(arguments.subject));
  } else {
    fmt::print("{}", arguments.markdown ? stage_reference() : stage_list());
  }
  return ExitStatus::done;
}

ExitStatus info(const Arguments& arguments, const std::stop_token& stop) {
  if (user::kernel_form(arguments.subject)) {
    if (!arguments.json.empty())
      throw InputError("--json is for data; a file of kernels gets a pipeline");
    fmt::print("{}", user::starter_for(arguments.subject, {arguments.timeout, stop}));
    return ExitStatus::done;
  }
  const io::FileContents contents = io::open_data(arguments.subject);
  io::Outputs outputs;
  outputs.protect(contents);
  reserve_reports(arguments, outputs);
  publish(arguments, outputs, arguments.json == "-" ? "" : io::summarize(contents),
          arguments.json.empty() ? "" : io::summary_json(contents), stop);
  return ExitStatus::done;
}

ExitStatus rewrite(const Arguments& arguments, const std::stop_token& stop) {
  std::vector<Selection> selections;
  for (const std::string& text : arguments.overrides.select)
    selections.push_back(Selection::parse(text, "--select " + text));
  io::Outputs outputs;
  Terminal terminal(stop);
  const ArraySpec spec = io::convert_file(arguments.subject, arguments.output, selections, outputs,
                                          terminal.monitor("converting"));
  terminal.clear();
  publish(arguments, outputs, fmt::format("{}: {}\n", arguments.output, describe(spec)), "", stop);
  return ExitStatus::done;
}

ExitStatus check_health(const Arguments& arguments, const std::stop_token& stop) {
  io::Outputs outputs;
  outputs.protect(arguments.binary);
  reserve_reports(arguments, outputs);
  const WorkerOptions options{arguments.timeout, stop};
  const doctor::Checkup checkup = arguments.binary.empty()
                                      ? doctor::check_up(arguments.backends, options)
                                      : doctor::check_binary(arguments.binary, options);
  publish(arguments, outputs, checkup.text, checkup_json(checkup), stop);
  return checkup.healthy ? ExitStatus::done : ExitStatus::unable;
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, const std::stop_token& stop) {
  const std::map<std::string, ExitStatus (*)(const Arguments&, const std::stop_token&)> commands{
      {"run", run},       {"compare", compare},     {"diagnose", find_cause}, {"record", record},
      {"verify", verify}, {"diff", difference},     {"selftest", test_self},  {"stages", stages},
      {"info", info},     {"doctor", check_health}, {"convert", rewrite}};
  return commands.at(arguments.command)(arguments, stop);
}

}  // namespace lockstep
