#include "app/commands.hpp"

#include <fmt/format.h>

#include "app/terminal.hpp"
#include "core/api/baselines.hpp"
#include "core/api/batch/batch.hpp"
#include "core/api/convert.hpp"
#include "core/api/describe.hpp"
#include "core/api/diff.hpp"
#include "core/api/launch.hpp"
#include "core/api/programs.hpp"
#include "core/api/run.hpp"
#include "core/api/sweep.hpp"
#include "core/verify/capture/watch.hpp"

namespace lockstep {
namespace {

/// Makes each command's request from the arguments.
class Commands {
 public:
  Commands(const Arguments& arguments, const api::Context& context)
      : given_(arguments), context_(context) {}

  [[nodiscard]] api::Result call(const execute::Communicator& ranks) const {
    const std::string& command = given_.command;
    if (command == "run") return given_.sweep.empty() ? run(ranks) : sweep();
    if (command == "batch") return batch(ranks);
    if (command == "compare")
      return api::compare(context_, {planned(), check(), sample(), report()});
    if (command == "check" || command == "capture") return watch();
    if (command == "extract") return api::extract(context_, launch(), given_.output);
    if ((command == "diagnose" || command == "verify" || command == "info") &&
        capture::is_capture(given_.subject))
      return on_capture();
    if (given_.launch || !given_.good.empty() || (!given_.buffers.empty() && command != "diff"))
      throw InputError("--launch, --good and --buffer are for a capture, and " + given_.subject +
                       " is none");
    if (command == "diagnose")
      return api::diagnose(
          context_, {planned(), check(), given_.stage, given_.reproducer, report(), given_.budget});
    if (command == "record")
      return api::record(context_, {planned(), check(), given_.output, given_.max_size, report()});
    if (command == "verify") return verify();
    if (command == "diff") return diff();
    if (command == "selftest")
      return api::selftest(context_, {check(), given_.schedule, given_.reproducer, report()});
    if (command == "stages") return api::stages({given_.subject, given_.markdown});
    if (command == "info")
      return api::info(context_,
                       {given_.subject, given_.json != "-", !given_.json.empty(), report()});
    if (command == "doctor")
      return api::doctor(context_, {given_.backends, given_.binary, report()});
    return convert();
  }

 private:
  [[nodiscard]] Pipeline pipeline() const {
    return api::open_pipeline(context_, given_.subject, given_.overrides);
  }
  [[nodiscard]] api::PlannedPipeline planned() const { return api::plan_pipeline(pipeline()); }

  [[nodiscard]] api::CheckSettings check() const {
    return {given_.backends, given_.reference,     given_.require_identical,
            given_.repeats,  !given_.html.empty(), given_.drift};
  }

  [[nodiscard]] std::optional<SampleDesign> sample() const {
    return given_.sample ? std::optional(given_.sampling) : std::nullopt;
  }

  [[nodiscard]] api::ReportFiles report() const {
    Names words{"lockstep", given_.command, given_.subject, given_.other};
    std::erase(words, "");
    return {given_.json == "-" ? "" : given_.json, given_.html, given_.junit, join(words, " ")};
  }

  [[nodiscard]] api::Result run(const execute::Communicator& ranks) const {
    const Pipeline written = pipeline();
    std::vector<Wire> targets;
    std::vector<io::Path> files;
    if (!given_.output.empty()) {
      targets.emplace_back();
      files.emplace_back(given_.output);
    }
    for (const std::string& text : given_.save) {
      const std::string origin = "--save " + text;
      const auto [id, file] =
          split_assignment(text, '=', origin, "ID=FILE, as in minus_log=scan.h5");
      targets.push_back({id, origin});
      files.emplace_back(file);
    }
    if (files.empty()) throw InputError("run needs somewhere to write: -o FILE or --save ID=FILE");
    return api::run(context_,
                    {api::plan_run(written, targets), files, given_.backends, given_.resume,
                     sample(), report()},
                    ranks);
  }

  [[nodiscard]] api::Result batch(const execute::Communicator& ranks) const {
    std::vector<api::BatchOutput> outputs;
    if (!given_.output.empty()) outputs.push_back({{}, given_.output});
    for (const std::string& text : given_.save) {
      const std::string origin = "--save " + text;
      const auto [id, name] =
          split_assignment(text, '=', origin, "ID=TEMPLATE, as in 'minus_log=out/{name}_log.h5'");
      outputs.push_back({{id, origin}, name});
    }
    return api::batch(context_,
                      {api::open_pipeline(context_, given_.subject), given_.overrides, given_.items,
                       given_.list, given_.table, given_.each, outputs, given_.backends,
                       given_.dry_run, given_.redo, given_.overwrite, report().json, given_.csv},
                      ranks);
  }

  [[nodiscard]] api::Result sweep() const {
    return api::sweep(context_,
                      {pipeline(), execute::Sweep::parse(given_.sweep, "--sweep " + given_.sweep),
                       given_.slices, given_.backend_or(""), given_.output, report()});
  }

  [[nodiscard]] api::Result verify() const {
    baseline::Replay replay{given_.overrides, std::nullopt, given_.trust};
    if (!given_.code.empty()) replay.code = api::open_pipeline(context_, given_.code);
    return api::verify(context_, {given_.subject, check(), replay, report()});
  }

  [[nodiscard]] capture::BufferHints hints() const {
    capture::BufferHints all;
    for (const std::string& text : given_.buffers) all.push_back(capture::BufferHint::parse(text));
    return all;
  }

  [[nodiscard]] api::CapturedLaunch launch() const {
    return {given_.subject, given_.launch, given_.good, hints()};
  }

  [[nodiscard]] api::Result watch() const {
    capture::Settings settings{given_.command == "check", given_.jit, given_.all, given_.timeout};
    settings.max_size = given_.max_size.value_or(settings.max_size);
    for (const std::string& text : given_.keep)
      std::ranges::copy(capture::parse_steps(text, "--keep"), std::back_inserter(settings.keep));
    api::ReportFiles files = report();
    files.title += " -- " + join(given_.program, " ");
    return api::watch(context_, {given_.program, settings, given_.output, files});
  }

  [[nodiscard]] api::Result on_capture() const {
    if (given_.command == "info" && !given_.json.empty())
      throw InputError("--json is for data; a capture gets a table of its steps");
    if (given_.command == "info") return api::describe_capture(given_.subject, given_.launch);
    const Overrides& overrides = given_.overrides;
    if (!overrides.inputs.empty() || !overrides.settings.empty() || !overrides.select.empty() ||
        !overrides.skip.empty() || !overrides.until.empty() || !given_.code.empty() ||
        !given_.stage.empty())
      throw InputError(
          "a captured launch cannot be changed here; lockstep extract writes it as a pipeline");
    if (given_.command == "verify")
      return api::verify_capture(
          context_, {given_.subject, check(), given_.trust, given_.launch, hints(), report()});
    api::DiagnoseRequest request;
    request.check = check();
    request.reproducer = given_.reproducer;
    request.report = report();
    request.budget = given_.budget;
    return api::diagnose_launch(context_, launch(), request);
  }

  [[nodiscard]] api::Result diff() const {
    return api::diff(context_, {given_.subject,
                                given_.other,
                                given_.also_good,
                                {given_.require_identical, given_.tolerance, !given_.html.empty()},
                                given_.reference,
                                report(),
                                hints(),
                                given_.rerun});
  }

  [[nodiscard]] api::Result convert() const {
    std::vector<Selection> selections;
    for (const std::string& text : given_.overrides.select)
      selections.push_back(Selection::parse(text, "--select " + text));
    return api::convert(context_, {given_.subject, given_.output, selections});
  }

  const Arguments& given_;
  const api::Context& context_;
};

api::Result call_on_terminal(const Arguments& arguments, const Interrupt& interrupt,
                             const execute::Communicator& ranks) {
  Terminal terminal;
  const api::Context context{.installation = use_installation(),
                             .timeout = arguments.timeout,
                             .memory = arguments.memory,
                             .gpu_memory = arguments.gpu_memory,
                             .stop = interrupt.token(),
                             .on_progress = std::bind_front(&Terminal::show, &terminal),
                             .on_print = std::bind_front(&Terminal::print, &terminal),
                             .on_warning =
                                 [&](const std::string& stage, const std::string& warning) {
                                   terminal.print(fmt::format("warning: {}: {}\n", stage, warning));
                                 },
                             .by_ctrl_c = [&interrupt] { return interrupt.by_ctrl_c(); }};
  return Commands(arguments, context).call(ranks);
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, const Interrupt& interrupt,
                       const execute::Communicator& ranks) {
  const api::Result result = call_on_terminal(arguments, interrupt, ranks);
  // Standard output is left to a watched program, or with `--json -` to the JSON.
  fmt::print(arguments.json == "-" || !arguments.program.empty() ? stderr : stdout, "{}",
             printable(result.text));
  if (arguments.json == "-") fmt::print("{}", printable(result.json));
  // A batch that is interrupted still gives its table, and then ends as other commands do.
  if (arguments.command == "batch" && interrupt.token().stop_requested()) {
    std::fflush(stdout);
    throw Cancelled();
  }
  return result.status;
}

}  // namespace lockstep
