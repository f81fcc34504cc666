#include "app/arguments.hpp"

#include <CLI/CLI.hpp>

#include "core/system.hpp"
#include "core/worker/client.hpp"

namespace lockstep {
namespace {

void add_list(CLI::App& app, const char* flag, Names& values, const char* form, const char* help) {
  // One value each time, or it would swallow the pipeline's name.
  app.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

void add_backend_options(CLI::App& app, Arguments& arguments) {
  app.add_option("--backend", arguments.backend,
                 "cuda (the default), cuda:N, cuda-jit, cpu, cpu64 or worker:COMMAND")
      ->type_name("B");
  app.add_option("--timeout", arguments.timeout,
                 "A stage has hung after this long without progress (default 60)")
      ->type_name("SECONDS");
}

void add_pipeline_options(CLI::App& app, Arguments& arguments) {
  Overrides& overrides = arguments.overrides;
  app.add_option("PIPELINE", arguments.subject, "A pipeline's TOML file")
      ->type_name("")
      ->required();
  add_backend_options(app, arguments);
  add_list(app, "--input", overrides.inputs, "NAME=PATH",
           "Read an input from FILE or FILE:DATASET");
  add_list(app, "--set", overrides.settings, "ID.PARAM=VALUE", "Change a stage or an input");
  add_list(app, "--select", overrides.select, "AXIS=FROM:TO",
           "Take part of the inputs; TO is excluded");
  add_list(app, "--skip", overrides.skip, "ID", "Leave a stage out");
  app.add_option("--until", overrides.until, "Stop after this stage")->type_name("ID");
}

void add_comparison_options(CLI::App& app, Arguments& arguments) {
  app.add_option("--reference", arguments.reference, "The backend to compare with (default cpu64)")
      ->type_name("B");
  app.add_option_function<std::string>(
         "--require",
         [&arguments](const std::string& level) {
           if (level != "identical")
             throw InputError(unknown_name("--require", level, {"identical"}));
           arguments.require_identical = true;
         },
         "Count any difference in bits as a divergence")
      ->type_name("identical");
  app.add_option("--repeat", arguments.repeats,
                 "Run each stage this often, on freshly poisoned memory (default 3)")
      ->type_name("N");
}

void add_json_option(CLI::App& app, Arguments& arguments) {
  app.add_option("--json", arguments.json, "Write the report as JSON; - is standard output")
      ->type_name("FILE|-");
}

/// Names the nearest option or command to the first word that nothing took.
void refuse_leftovers(const CLI::App& app) {
  const Names left = app.remaining();
  if (left.empty()) return;
  Names valid;
  if (left[0].starts_with('-')) {
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) valid.push_back("--" + name);
    }
    throw InputError(unknown_name("option", split(left[0], '=').front(), valid));
  }
  for (const CLI::App* command : app.get_subcommands({})) valid.push_back(command->get_name());
  if (valid.empty()) throw InputError("unexpected argument '" + left[0] + "'");
  throw InputError(unknown_name("command", left[0], valid));
}

bool parse(CLI::App& app, const Arguments& arguments, int argc, char** argv) {
  app.set_version_flag("--version", "Lockstep " + version());
  std::string problem;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  refuse_leftovers(app);
  for (const CLI::App* command : app.get_subcommands()) refuse_leftovers(*command);
  if (!problem.empty()) throw InputError(problem + "; --help shows the usage");
  if (!(arguments.timeout > 0)) throw InputError("--timeout must be above 0 seconds");
  if (arguments.repeats < 1) throw InputError("--repeat must be 1 or more");
  if (!arguments.backend.empty()) check_backend_name(arguments.backend);
  check_backend_name(arguments.reference);
  return true;
}

}  // namespace

std::optional<Arguments> parse_command_line(int argc, char** argv) {
  Arguments arguments;
  CLI::App app(
      "Runs reconstruction pipelines on a GPU or a CPU, and finds the first stage where "
      "the two diverge.",
      "lockstep");
  app.footer(
      "Exit status: 0 done, and every stage agrees; 1 a stage diverged, crashed or hung;\n"
      "2 bad usage, pipeline or file; 3 could not run or judge.");
  app.require_subcommand(1);

  CLI::App& run = *app.add_subcommand("run", "Run a pipeline and write its result");
  add_pipeline_options(run, arguments);
  run.add_option("-o,--output", arguments.output, "The last stage's output: .npy, .tif or .h5")
      ->type_name("FILE");
  add_list(run, "--save", arguments.save, "ID=FILE", "Write another stage's output");
  add_json_option(run, arguments);

  CLI::App& compare = *app.add_subcommand("compare", "Run on two backends and compare each stage");
  add_pipeline_options(compare, arguments);
  add_comparison_options(compare, arguments);
  add_json_option(compare, arguments);

  CLI::App& diagnose = *app.add_subcommand("diagnose", "Find out why a stage diverges");
  add_pipeline_options(diagnose, arguments);
  add_comparison_options(diagnose, arguments);
  diagnose
      .add_option("--stage", arguments.stage, "This stage, rather than the first that diverges")
      ->type_name("ID");
  diagnose
      .add_option("--repro", arguments.reproducer,
                  "Write a small reproducer and a draft bug report")
      ->type_name("DIR");
  add_json_option(diagnose, arguments);

  CLI::App& stages = *app.add_subcommand("stages", "List the stages, or describe one");
  stages.add_flag("--markdown", arguments.markdown, "Print the whole reference as Markdown")
      ->excludes(stages.add_option("KIND", arguments.subject, "A stage's kind")->type_name(""));

  app.add_subcommand("info",
                     "Describe the arrays in a file, or print a stage for a file of kernels")
      ->add_option("FILE", arguments.subject, "FILE, FILE:DATASET or sample:NAME")
      ->type_name("")
      ->required();

  add_backend_options(
      *app.add_subcommand("doctor", "Say whether the GPU can be used, and if not why"), arguments);

  if (!parse(app, arguments, argc, argv)) return std::nullopt;
  if (arguments.json == "/dev/stdout") arguments.json = "-";
  arguments.command = app.get_subcommands().front()->get_name();
  return arguments;
}

std::optional<Arguments> parse_window_line(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Shows a pipeline's stages, runs them and compares two backends.", "lockstep-gui");
  add_pipeline_options(app, arguments);
  app.get_option("PIPELINE")->required(false);
  add_comparison_options(app, arguments);
  app.add_flag("--compare", arguments.compare, "Compare at once")->needs("PIPELINE");
  app.add_flag("--trust", arguments.trust, "Run a pipeline's kernels and plugins without asking");
  app.add_option("--screenshot", arguments.screenshot,
                 "Save the window as a picture and exit, after the comparison if there is one")
      ->type_name("FILE");
  if (!parse(app, arguments, argc, argv)) return std::nullopt;
  return arguments;
}

}  // namespace lockstep
