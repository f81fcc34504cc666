#include "app/commands.hpp"

#include <map>

#include <fmt/format.h>

#include "app/checks.hpp"
#include "app/publish.hpp"
#include "app/run.hpp"
#include "app/terminal.hpp"
#include "core/api/convert.hpp"
#include "core/api/inputs/open.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/worker/client.hpp"
#include "core/io/outputs.hpp"
#include "core/pipeline/user/starter.hpp"
#include "core/report/io/summary.hpp"
#include "core/report/json_documents.hpp"
#include "core/stages/manual.hpp"
#include "core/verify/doctor.hpp"

namespace lockstep {
namespace {

ExitStatus run(const Arguments& arguments, const std::stop_token& stop) {
  return arguments.sweep.empty() ? run_with({}, arguments, stop) : run_sweep(arguments, stop);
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
    fmt::print("{}", printable(user::starter_for(arguments.subject, {arguments.timeout, stop})));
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
  const doctor::DoctorReport report = arguments.binary.empty()
                                          ? doctor::examine_backends(arguments.backends, options)
                                          : doctor::check_binary(arguments.binary, options);
  publish(arguments, outputs, report.text, doctor_json(report), stop);
  return report.healthy ? ExitStatus::done : ExitStatus::unable;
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
