#include "app/arguments.hpp"

#include <cmath>
#include <utility>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "app/manual.hpp"
#include "core/api/context.hpp"
#include "core/api/run.hpp"
#include "core/backend/worker/client.hpp"
#include "core/base/system.hpp"

namespace lockstep {
namespace {

void add_list(CLI::App& app, const char* flag, Names& values, const char* form, const char* help) {
  // The option takes one value each time, or it would swallow the pipeline's name.
  app.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

void add_backend_options(CLI::App& app, Arguments& arguments) {
  add_list(app, "--backend", arguments.backends, "B",
           "cuda (the default), cuda:N, cuda-jit, cpu, cpu64 or worker:COMMAND");
  app.add_option("--timeout", arguments.timeout,
                 "A stage has hung after this long without progress (default 60)")
      ->type_name("SECONDS");
}

void add_pipeline_options(CLI::App& app, Arguments& arguments) {
  Overrides& overrides = arguments.overrides;
  app.add_option("PIPELINE", arguments.subject,
                 "A pipeline's TOML file, or a shipped one's name, such as ct-parallel")
      ->type_name("")
      ->required();
  add_backend_options(app, arguments);
  add_list(app, "--input", overrides.inputs, "NAME=PATH",
           "Read an input from FILE or FILE:DATASET");
  add_list(app, "--set", overrides.settings, "ID.PARAM=VALUE", "Change a stage or an input");
  add_list(app, "--select", overrides.select, "AXIS=FROM:TO[:STEP]",
           "Take part of the inputs; TO is excluded");
  add_list(app, "--skip", overrides.skip, "ID", "Leave a stage out");
  app.add_option("--until", overrides.until, "Stop after this stage")->type_name("ID");
}

void add_reference_option(CLI::App& app, Arguments& arguments) {
  app.add_option("--reference", arguments.reference, "The backend to compare with (default cpu64)")
      ->type_name("B");
}

void add_require_option(CLI::App& app, Arguments& arguments) {
  app.add_option_function<std::string>(
         "--require",
         [&arguments](const std::string& level) {
           if (level != "identical")
             throw InputError(unknown_name("--require", level, {"identical"}));
           arguments.require_identical = true;
         },
         "Count any difference in bits as a divergence")
      ->type_name("identical");
}

void add_repeat_option(CLI::App& app, Arguments& arguments) {
  app.add_option("--repeat", arguments.repeats,
                 "Run each stage this often, on freshly poisoned memory (default 3)")
      ->type_name("N");
}

void add_comparison_options(CLI::App& app, Arguments& arguments) {
  add_reference_option(app, arguments);
  add_require_option(app, arguments);
  add_repeat_option(app, arguments);
}

void add_json_option(CLI::App& app, Arguments& arguments) {
  app.add_option("--json", arguments.json, "Write the report as JSON; - is standard output")
      ->type_name("FILE|-");
}

void add_report_options(CLI::App& app, Arguments& arguments) {
  add_json_option(app, arguments);
  app.add_option("--html", arguments.html, "Write the report as one page, with pictures")
      ->type_name("FILE");
  app.add_option("--junit", arguments.junit, "Write the report as JUnit XML")->type_name("FILE");
}

void add_repro_option(CLI::App& app, Arguments& arguments) {
  app.add_option("--repro", arguments.reproducer, "Write a small reproducer and a draft bug report")
      ->type_name("DIR");
}

void allow_several_backends(CLI::App& app) {
  CLI::Option& option = *app.get_option("--backend");
  option.type_name("B...")->description(option.get_description() + "; may be repeated");
}

CLI::Option* add_size_option(CLI::App& app, const char* flag, std::optional<Index>& size,
                             const char* help) {
  return app.add_option(flag, size, help)
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");
}

void add_memory_option(CLI::App& app, Arguments& arguments) {
  add_size_option(app, "--memory", arguments.memory,
                  "Work in slabs that take no more of the host's memory, as in 8GB "
                  "(default: most of what is free)");
}

CLI::Option* add_sampling_options(CLI::App& app, const char* flag, Arguments& arguments) {
  CLI::Option* sample =
      app.add_flag(flag, arguments.sample,
                   "Run on all the data, and check parts of each stage's result on the CPU");
  app.add_option("--parts", arguments.sampling.parts,
                 "How many parts are drawn, besides those at the slabs' borders (default 4)")
      ->type_name("N")
      ->needs(sample);
  app.add_option("--seed", arguments.sampling.seed, "Draw other parts (default 1)")
      ->type_name("N")
      ->needs(sample);
  return sample;
}

CLI::App& add_run_command(CLI::App& app, Arguments& arguments) {
  CLI::App& run = *app.add_subcommand("run", "Run a pipeline and write its result");
  add_pipeline_options(run, arguments);
  run.get_option("--backend")
      ->type_name("B...")
      ->description(
          "cuda (the default), cuda:N, cuda:all, cuda-jit, cpu, cpu64 or worker:COMMAND; several "
          "share the slabs");
  run.add_option(
         "-o,--output", arguments.output,
         "The last stage's output: .h5, .tif, .npy, .ome.zarr and others, or DIR/ for TIFF slices")
      ->type_name("FILE");
  add_list(run, "--save", arguments.save, "ID=FILE", "Write another stage's output");
  add_memory_option(run, arguments);
  add_size_option(run, "--gpu-memory", arguments.gpu_memory,
                  "Work in parts that take no more of each GPU's memory (default: most of it)");
  run.add_flag("--resume", arguments.resume,
               "Continue from the slabs that an earlier run finished");
  add_json_option(run, arguments);
  return run;
}

void add_sweep_options(CLI::App& run, Arguments& arguments) {
  run.add_option("--sweep", arguments.sweep, "Stack the results for FROM:TO:STEP, or for A,B,C")
      ->type_name("ID.PARAM=VALUES")
      ->needs("--output")
      ->excludes("--save", "--resume", "--check");
  add_list(run, "--slice", arguments.slices, "AXIS=INDEX", "Sweep only this slice of the result");
  run.get_option("--slice")->needs("--sweep");
}

void add_batch_command(CLI::App& app, Arguments& arguments) {
  CLI::App& batch =
      *app.add_subcommand("batch", "Run a pipeline on many inputs, and skip those that are done");
  batch.footer(
      "Exit status: 0 every item is done or skipped; 1 a stage crashed or hung;\n"
      "2 bad usage, or an item has a bad file; 3 could not run some items.");
  add_pipeline_options(batch, arguments);
  batch
      .add_option("INPUT", arguments.items,
                  "Files, folders that are scans, or globs of them; each is one item")
      ->type_name("");
  batch.get_option("--backend")
      ->type_name("B...")
      ->description(
          "cuda (the default), cuda:N, cuda:all, cuda-jit, cpu, cpu64 or worker:COMMAND; several "
          "share the items");
  batch.get_option("--input")->description(
      "Read a further input; PATH may have fields, as -o does");
  batch
      .add_option("-o,--output", arguments.output,
                  "Each item's output, as in 'out/{name}.h5'; the fields are {name}, {folder}, "
                  "{parent} and the table's columns")
      ->type_name("TEMPLATE");
  add_list(batch, "--save", arguments.save, "ID=TEMPLATE", "Write another stage's output");
  batch.add_option("--list", arguments.list, "Take the items from a text file, one on each line")
      ->type_name("FILE");
  batch
      .add_option("--table", arguments.table,
                  "A CSV or TSV file with a row for each item, and columns such as scan, flats "
                  "and recon.center")
      ->type_name("FILE");
  batch
      .add_option("--each", arguments.each,
                  "The pipeline's input that the items are (default: scan, or else its first)")
      ->type_name("NAME");
  batch.add_flag("-n,--dry-run", arguments.dry_run, "List what would be done, and do nothing");
  batch.add_flag("--redo", arguments.redo, "Do the items that are up to date too");
  batch.add_flag("--overwrite", arguments.overwrite, "Replace files that this batch did not write");
  add_memory_option(batch, arguments);
  add_size_option(batch, "--gpu-memory", arguments.gpu_memory,
                  "Work in parts that take no more of each GPU's memory (default: most of it)");
  add_json_option(batch, arguments);
  batch.add_option("--csv", arguments.csv, "Write the table of what happened as CSV")
      ->type_name("FILE");
}

void add_launch_options(CLI::App& app, Arguments& arguments, const char* help) {
  app.add_option("--launch", arguments.launch, help)->type_name("N");
}

void add_buffer_option(CLI::App& app, Arguments& arguments) {
  add_list(app, "--buffer", arguments.buffers, "STEP:ARG=TYPE[,SHAPE]",
           "State a captured buffer's type and shape, as in 137:2=float32,200x301; STEP may be a "
           "kernel's name");
}

void add_good_option(CLI::App& app, Arguments& arguments) {
  app.add_option("--good", arguments.good,
                 "The known-good capture that gives the launch its reference")
      ->type_name("CAPTURE");
}

void add_program_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& check = *app.add_subcommand(
      "check", "Run a CUDA program unchanged, and look for defects in each launch");
  CLI::App& capture = *app.add_subcommand(
      "capture", "Run a CUDA program unchanged, and keep what each launch wrote");
  for (CLI::App* command : {&check, &capture}) {
    command->add_option("PROGRAM", arguments.program, "The program and its arguments, after --")
        ->type_name("")
        ->required();
    command
        ->add_option("--timeout", arguments.timeout,
                     "A launch has hung after this long (default 60)")
        ->type_name("SECONDS");
  }
  check.add_flag("--jit", arguments.jit, "Also run each kernel's PTX as the driver compiles it");
  check.add_flag("--all", arguments.all, "Check every launch, however long that takes");
  add_report_options(check, arguments);
  capture.add_option("-o,--output", arguments.output, "The capture, a new or empty folder")
      ->type_name("DIR")
      ->required();
  add_size_option(capture, "--max-size", arguments.max_size,
                  "Keep whole buffers until they take this much (default 512MB)");
  add_list(capture, "--keep", arguments.keep, "STEPS",
           "Keep the buffers of these steps whatever their size, as in 137 or 130-140,152");

  CLI::App& extract = *app.add_subcommand("extract", "Write a captured launch as a pipeline");
  extract.add_option("CAPTURE", arguments.subject, "A folder that capture wrote")
      ->type_name("")
      ->required();
  add_launch_options(extract, arguments, "The launch's number");
  extract
      .add_option("-o,--output", arguments.output,
                  "A new or empty folder for the pipeline, its code and its inputs")
      ->type_name("DIR")
      ->required();
  add_good_option(extract, arguments);
  add_buffer_option(extract, arguments);
}

void add_baseline_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& record = *app.add_subcommand("record", "Keep a known-good run as a baseline");
  add_pipeline_options(record, arguments);
  record.add_option("-o,--output", arguments.output, "The baseline, an HDF5 file")
      ->type_name("FILE")
      ->required();
  add_size_option(
      record, "--max-size", arguments.max_size,
      "Record a part of the data, so that the arrays take no more than this, as in 200MB");
  add_repeat_option(record, arguments);
  add_memory_option(record, arguments);
  add_json_option(record, arguments);

  CLI::App& verify =
      *app.add_subcommand("verify", "Replay a baseline or a capture here, stage by stage");
  verify.add_option("BASELINE", arguments.subject, "A baseline that record wrote, or a capture")
      ->type_name("")
      ->required();
  add_backend_options(verify, arguments);
  allow_several_backends(verify);
  verify.add_flag("--trust", arguments.trust,
                  "Run the kernels and plugins that the baseline or capture holds");
  add_launch_options(verify, arguments, "Replay only this launch of a capture");
  add_buffer_option(verify, arguments);
  verify
      .add_option("--code", arguments.code,
                  "Run this pipeline's kernels and plugins in their place")
      ->type_name("PIPELINE");
  add_list(verify, "--set", arguments.overrides.settings, "ID.PARAM=VALUE", "Change a stage");
  verify.add_option("--until", arguments.overrides.until, "Stop after this stage")->type_name("ID");
  add_comparison_options(verify, arguments);
  verify.get_option("--reference")
      ->description("The backend that says which result is wrong (default cpu64)");
  add_memory_option(verify, arguments);
  add_report_options(verify, arguments);
}

void add_diff_command(CLI::App& app, Arguments& arguments) {
  CLI::App& diff =
      *app.add_subcommand("diff", "Compare two arrays, baselines, captures or folders of taps");
  diff.add_option("GOOD", arguments.subject, "The known-good array, baseline or folder")
      ->type_name("")
      ->required();
  diff.add_option("BAD", arguments.other, "The array, baseline or folder in doubt")
      ->type_name("")
      ->required();
  add_list(diff, "--also-good", arguments.also_good, "PATH",
           "A further known-good run, which shows how far results vary");
  diff.add_option(
          "--tolerance", arguments.tolerance,
          "In place of the derived limit, this fraction of each good array's largest magnitude")
      ->type_name("T");
  add_buffer_option(diff, arguments);
  diff.add_flag("--rerun", arguments.rerun,
                "Run the captures' programs again, to keep the values that are lacking");
  add_require_option(diff, arguments);
  add_report_options(diff, arguments);
}

void add_health_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& doctor =
      *app.add_subcommand("doctor", "Say whether each GPU can be used, and if not why");
  add_backend_options(doctor, arguments);
  allow_several_backends(doctor);
  add_json_option(doctor, arguments);
  doctor
      .add_option("--binary", arguments.binary,
                  "Say whether another CUDA program or library can run")
      ->type_name("FILE")
      ->excludes("--backend");

  CLI::App& selftest = *app.add_subcommand("selftest", "Compare every built-in stage on each GPU");
  add_backend_options(selftest, arguments);
  allow_several_backends(selftest);
  selftest
      .add_option("--duration", arguments.schedule.duration,
                  "Keep testing each backend for this long, as in 90, 10min or 8h")
      ->transform(CLI::AsNumberWithUnit(
                      std::map<std::string, double>{{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}})
                      .description(""))
      ->type_name("TIME");
  selftest.add_option("--seed", arguments.schedule.seed, "Draw other cases (default 1)")
      ->type_name("N");
  add_comparison_options(selftest, arguments);
  add_repro_option(selftest, arguments);
  add_report_options(selftest, arguments);
}

void add_file_commands(CLI::App& app, Arguments& arguments) {
  constexpr const char* location = "FILE, FILE:NAME, a folder or glob of images, or sample:NAME";
  CLI::App& info = *app.add_subcommand("info",
                                       "Describe the arrays in a file or the steps of a capture, "
                                       "or print a stage for a file of kernels");
  info.add_option("FILE", arguments.subject, location)->type_name("");
  add_launch_options(info, arguments, "Describe this launch of a capture in full");
  add_json_option(info, arguments);
  info.get_option("--json")->expected(0, 1)->default_str("-");

  CLI::App& convert = *app.add_subcommand(
      "convert", "Rewrite an array in another format, with its values and type intact");
  convert.add_option("IN", arguments.subject, location)->type_name("")->required();
  convert
      .add_option("OUT", arguments.output,
                  "A file, whose ending gives its format, or DIR/ for TIFF slices")
      ->type_name("")
      ->required();
  add_list(convert, "--select", arguments.overrides.select, "AXIS=FROM:TO[:STEP]",
           "Take part of the array; TO is excluded");
}

void check_values(const CLI::App& command, const Arguments& arguments) {
  if (!(arguments.timeout > 0)) throw InputError("--timeout must be above 0 seconds");
  if (!(arguments.budget > 0 && arguments.budget <= 1e6))
    throw InputError("--budget must be above 0 seconds, and at most a million");
  if (arguments.repeats < 1) throw InputError("--repeat must be 1 or more");
  const auto is_amount = [](double value) { return std::isfinite(value) && value >= 0; };
  if (const double duration = arguments.schedule.duration.value_or(1);
      !is_amount(duration) || duration == 0)
    throw InputError("--duration must be above 0 seconds");
  if (!is_amount(arguments.tolerance.value_or(0)))
    throw InputError("--tolerance must be 0 or more");
  if (arguments.html == "-" || arguments.junit == "-")
    throw InputError("only --json writes to standard output; give --html and --junit a file");
  if (arguments.memory.value_or(1) < 1) throw InputError("--memory must be above 0");
  if (arguments.gpu_memory.value_or(1) < 1) throw InputError("--gpu-memory must be above 0");
  if (arguments.sampling.parts < 0 || arguments.sampling.parts > 1'000'000)
    throw InputError("--parts must be from 0 to 1000000");
  if (arguments.csv == "-")
    throw InputError("only --json writes to standard output; give --csv a file");
  const bool runs = command.get_name() == "run" || command.get_name() == "batch";
  const bool shares = runs ? arguments.sweep.empty() : arguments.sample;
  for (const std::string& backend : arguments.backends) {
    if (backend != api::every_gpu) check_backend_name(backend);
    if (backend == api::every_gpu && !shares)
      throw InputError(
          "cuda:all shares the work of run, batch or compare --sample; name one GPU here");
  }
  if (arguments.backends.size() > 1 && !arguments.sweep.empty())
    throw InputError("--sweep takes one --backend");
  check_backend_name(arguments.reference);
  if (arguments.backends.size() > 1 &&
      !command.get_option("--backend")->get_type_name().ends_with("..."))
    throw InputError(
        command.get_name() +
        " takes one --backend; run, batch, compare, verify, selftest and doctor take several");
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

bool parse(CLI::App& app, Arguments& arguments, int argc, char** argv) {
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
  check_values(app.get_subcommands().empty() ? app : *app.get_subcommands().front(), arguments);
  if (arguments.json == "/dev/stdout") arguments.json = "-";
  return true;
}

}  // namespace

Installation use_installation() { return api::adopt(Installation::of_this_program()); }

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

  app.add_flag_callback(
         "--manual",
         [&app] {
           fmt::print("{}", manual_page(app));
           throw CLI::Success();
         },
         "Print the manual page, for man -l -")
      ->trigger_on_parse();

  CLI::App& run = add_run_command(app, arguments);
  add_sampling_options(run, "--check", arguments);
  add_sweep_options(run, arguments);
  add_batch_command(app, arguments);

  CLI::App& compare = *app.add_subcommand("compare", "Run on two backends and compare each stage");
  add_pipeline_options(compare, arguments);
  add_comparison_options(compare, arguments);
  allow_several_backends(compare);
  add_sampling_options(compare, "--sample", arguments)->excludes("--repeat");
  compare.add_flag(
      "--drift", arguments.drift,
      "Measure drift on large arrays too, at the cost of a second run of the reference");
  add_memory_option(compare, arguments);
  add_report_options(compare, arguments);

  CLI::App& diagnose = *app.add_subcommand("diagnose", "Find out why a stage diverges");
  add_pipeline_options(diagnose, arguments);
  add_comparison_options(diagnose, arguments);
  diagnose
      .add_option("--stage", arguments.stage,
                  "Examine this stage, rather than the first that diverges")
      ->type_name("ID");
  diagnose
      .add_option("--budget", arguments.budget,
                  "Search for a defect for at most this long, and then experiment on it as long "
                  "(default 30)")
      ->type_name("SECONDS");
  add_launch_options(diagnose, arguments,
                     "Examine this launch of the capture that is given as PIPELINE");
  add_good_option(diagnose, arguments);
  add_buffer_option(diagnose, arguments);
  add_repro_option(diagnose, arguments);
  add_report_options(diagnose, arguments);

  add_program_commands(app, arguments);
  add_baseline_commands(app, arguments);
  add_diff_command(app, arguments);
  add_health_commands(app, arguments);

  CLI::App& stages = *app.add_subcommand("stages", "List the stages, or describe one");
  stages.add_flag("--markdown", arguments.markdown, "Print the whole reference as Markdown")
      ->excludes(stages.add_option("KIND", arguments.subject, "A stage's kind")->type_name(""));

  add_file_commands(app, arguments);

  // What follows "--" is the program's own, whatever it looks like.
  const Names words(argv, argv + argc);
  const bool watches = argc > 1 && (words[1] == "check" || words[1] == "capture");
  const auto dashes = watches ? std::ranges::find(words, "--") : words.end();
  if (dashes != words.end() && dashes + 1 != words.end())
    app.get_subcommand(words[1])->get_option("PROGRAM")->required(false);
  if (!parse(app, arguments, static_cast<int>(dashes - words.begin()), argv)) return std::nullopt;
  if (Names& program = arguments.program; dashes != words.end())
    program.insert(program.end(), program.empty() ? dashes + 1 : dashes, words.end());
  if (app.got_subcommand("info") && arguments.subject.empty()) {
    // In "info --json FILE", the option has taken the file.
    arguments.subject = std::exchange(arguments.json, "-");
    if (arguments.subject.empty() || arguments.subject == "-")
      throw InputError("FILE is required; --help shows the usage");
  }
  arguments.command = app.get_subcommands().front()->get_name();

  return arguments;
}

std::optional<Arguments> parse_mpi_line(int argc, char** argv) {
  Arguments arguments;
  CLI::App app(
      "Shares a run or a batch among the ranks of an MPI job, as in: mpirun -n 4 lockstep-mpi run "
      "...",
      "lockstep-mpi");
  app.require_subcommand(1);
  add_run_command(app, arguments);
  add_batch_command(app, arguments);
  if (!parse(app, arguments, argc, argv)) return std::nullopt;
  arguments.command = app.get_subcommands().front()->get_name();
  return arguments;
}

std::optional<Arguments> parse_window_line(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Builds, explores and compares pipelines in a window.", "lockstep-gui");
  add_pipeline_options(app, arguments);
  app.get_option("PIPELINE")
      ->required(false)
      ->description("A pipeline, a baseline, a capture or a data file");
  CLI::Option* other = app.add_option("BAD", arguments.other,
                                      "A second capture, baseline or array, to compare with the "
                                      "first, which is the good one")
                           ->type_name("");
  add_comparison_options(app, arguments);
  add_memory_option(app, arguments);
  app.add_flag("--compare", arguments.compare, "Compare at once")
      ->needs("PIPELINE")
      ->excludes(other);
  app.add_flag("--trust", arguments.trust, "Run a pipeline's kernels and plugins without asking");
  app.add_option("--screenshot", arguments.screenshot,
                 "Save the window as a picture and exit, after the comparison if there is one")
      ->type_name("FILE");
  if (!parse(app, arguments, argc, argv)) return std::nullopt;
  return arguments;
}

}  // namespace lockstep
