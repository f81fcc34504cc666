#include "core/api/reproducer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/api/inputs/inputs.hpp"
#include "core/base/process.hpp"
#include "core/io/format.hpp"
#include "core/verify/reproduce/documents.hpp"

namespace lockstep::api {
namespace {

namespace fs = std::filesystem;
using lockstep::diagnose::FailingCase;
using lockstep::diagnose::Reproducer;

/// The limit of each value as one float64 array, which is all that a reader without Lockstep needs.
Array spelled_out(const Limit& limit, const Array& expected, DType output) {
  const double slack = slack_between(output, expected.spec().dtype);
  Array array(parts_of(expected).spec().as(DType::float64));
  const auto values = array.writable<double>();
  if (limit.kind == Limit::Kind::per_element) limit.per_element.read(0, values);
  const Array parts = parts_of(expected);
  for (Index i = 0; i < parts.size(); ++i)
    values[i] += limit.uniform + limit.relative * std::abs(parts.at(i)) +
                 limit.slack_at(parts.at(i)) + slack;
  return array;
}

void write_arrays(const Path& folder, const FailingCase& failing_case, const Monitor& monitor) {
  const auto save = [&](const std::string& name, const Array& array) {
    io::format_for(name)->write(folder / name, array, {}, monitor);
  };
  const StageTrial& trial = failing_case.trial;
  for (const auto& [port, array] : trial.work.inputs) save(reproduce::input_file(port), array);
  if (const auto& angles = trial.work.inputs.at("input").spec().attributes[attribute::angles];
      !angles.empty()) {
    Array array({DType::float64, {{"angle", std::ssize(angles)}}, {}});
    std::ranges::copy(angles, array.writable<double>().begin());
    save("angles.npy", array);
  }
  const StageDeclaration& stage = *trial.work.stage;
  const std::vector<ArraySpec> specs = trial.work.call_on(Precision::float32).outputs;
  for (std::size_t i = 0; i < trial.tested.size(); ++i)
    save(reproduce::result_file("actual", stage, i), trial.tested[i]);
  for (std::size_t i = 0; i < trial.expected.limits.size(); ++i) {
    const Array& expected = trial.expected.outputs[i];
    if (failing_case.has_reference) save(reproduce::result_file("expected", stage, i), expected);
    if (trial.expected.limits[i].kind == Limit::Kind::same_bits) continue;
    save(reproduce::result_file("limit", stage, i),
         spelled_out(trial.expected.limits[i], expected, specs[i].dtype));
  }
}

std::optional<Reproducer> build_and_run(const Path& folder, const reproduce::CudaProgram& program,
                                        const std::string& backend, const Monitor& monitor) {
  const auto nvcc = find_cuda_program("nvcc");
  const auto gpu = gpu_named(backend);
  if (!nvcc || !gpu) return std::nullopt;
  const TemporaryFolder built;
  Names command{*nvcc, "repro.cu", "-o", built.path() / "repro"};
  command.insert(command.end(), program.flags.begin(), program.flags.end());
  if (const Finished build = run_to_end(command, folder, monitor); build.status != 0) {
    return Reproducer{.account = "nvcc could not build repro.cu: " + build.printed.substr(0, 1000)};
  }
  const Finished run =
      run_to_end({built.path() / "repro", std::to_string(gpu->ordinal)}, folder, monitor);
  const Names lines = split(run.printed.substr(0, run.printed.find_last_not_of('\n') + 1), '\n');
  if (run.status != 0 && run.status != 1)
    return Reproducer{.account = "nvcc built repro.cu, which did not run: " + lines.back()};
  return Reproducer{
      .still_fails = run.status == 1,
      .account = fmt::format("Built with nvcc alone and run, it {} ({}).",
                             run.status == 1 ? "still fails" : "does NOT fail", lines.back())};
}

Reproducer compare_again(const Path& folder, const FailingCase& failing_case,
                         const lockstep::diagnose::DiagnoseOptions& options,
                         const Monitor& monitor) {
  CompareOptions compare = options.compare;
  compare.open = [&](const std::string& name) {
    return start_worker(
        name,
        {options.worker.installation,
         name == compare.backend ? failing_case.timeout : options.worker.timeout, monitor.stop});
  };
  try {
    const Report report =
        compare_plan(make_plan(read_pipeline(folder / "pipeline.toml"), io::open_inputs), compare,
                     {monitor.stop, {}, [](std::size_t, const std::string&) {}});
    const bool fails = is_divergence(report.verdict());
    return {
        .still_fails = fails,
        .account = fmt::format("Compared again from its pipeline.toml, it {} ({}).",
                               fails ? "still fails" : "does NOT fail", name_of(report.verdict()))};
  } catch (const InputError& error) {
    return {.account = fmt::format("Its pipeline.toml did not run: {}", error.what())};
  }
}

std::string compare_line(const CompareOptions& options, const FailingCase& failing_case) {
  std::string line = "lockstep compare pipeline.toml --backend " + shell_word(options.backend);
  if (options.reference != CompareOptions().reference)
    line += " --reference " + shell_word(options.reference);
  if (options.require_identical) line += " --require identical";
  if (options.repeats != usual_repeats) line += fmt::format(" --repeat {}", options.repeats);
  return failing_case.trial.report.hung ? line + fmt::format(" --timeout {}", failing_case.timeout)
                                        : line;
}

}  // namespace

Reproducer ReproducerFolder::write(const lockstep::diagnose::Diagnosis& diagnosis,
                                   const FailingCase& failing_case,
                                   const lockstep::diagnose::DiagnoseOptions& options,
                                   const Monitor& monitor) try {
  if (failing_case.trial.work.stage->in_caller)
    throw InputError("the stage is a function of this program, which a reproducer cannot hold");
  const Path folder = folder_.path();
  write_arrays(folder, failing_case, monitor);
  write_file(folder / "environment.txt", reproduce::environment_text(diagnosis.report));
  const reproduce::OneStage pipeline = reproduce::one_stage_pipeline(failing_case);
  write_file(folder / "pipeline.toml", pipeline.toml);
  for (const auto& [name, library] : pipeline.plugins) fs::copy_file(library, folder / name);

  std::string command = compare_line(options.compare, failing_case);
  std::optional<Reproducer> result;
  std::string aside;
  if (const auto program = failing_case.trial.work.derive().program;
      program && !pipeline.code_file.empty()) {
    write_file(folder / pipeline.code_file, program->code.content);
    const reproduce::CudaProgram standalone =
        reproduce::cuda_program(failing_case, *program, diagnosis.report.backend);
    write_file(folder / "repro.cu", standalone.source);
    command = standalone.build_line() + " && ./repro\n\n# or, with Lockstep:\n" + command;
    result = build_and_run(folder, standalone, options.compare.backend, monitor);
    aside = " repro.cu was not built, as that needs nvcc and the GPU on this host.";
  }
  if (!result) (result = compare_again(folder, failing_case, options, monitor))->account += aside;
  result->folder = folder_.shown();
  result->account =
      fmt::format("Its input is {}. {}",
                  describe(failing_case.trial.work.inputs.at("input").spec()), result->account);

  Names files;
  for (const auto& entry : fs::directory_iterator(folder)) files.push_back(entry.path().filename());
  std::ranges::sort(files);
  write_file(folder / "report.md",
             reproduce::bug_report(diagnosis, failing_case, command, result->account, files));
  return *result;
} catch (const InputError& error) {
  folder_.refuse(error.what());
} catch (const fs::filesystem_error& error) {
  folder_.refuse(error.what());
}

lockstep::diagnose::Diagnosis diagnose_into(
    std::optional<ReproducerFolder>& folder, const Plan& plan,
    lockstep::diagnose::DiagnoseOptions options, const Observer& observer,
    const std::function<void(const StageTrial&)>& on_stage) {
  options.for_reproducer = folder.has_value();
  lockstep::diagnose::Diagnosis diagnosis = diagnose_plan(plan, options, observer, on_stage);
  if (folder && diagnosis.failing_case) {
    diagnosis.reproducer = folder->write(
        diagnosis, *diagnosis.failing_case, options,
        observer.begin(diagnosis.report.stages.size() - 1, "writing and running the reproducer"));
    folder->commit();
  }
  return diagnosis;
}

}  // namespace lockstep::api
