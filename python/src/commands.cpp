#include "python/src/commands.hpp"

#include "core/api/baselines.hpp"
#include "core/api/diff.hpp"
#include "core/api/examples.hpp"
#include "core/api/run.hpp"
#include "core/io/png.hpp"
#include "core/report/html.hpp"
#include "python/src/casters.hpp"
#include "python/src/job.hpp"

namespace lockstep::python {
namespace {

using api::Path;

Outcome outcome_of(const std::function<Outcome(Caller&)>& command) {
  Caller caller;
  Outcome outcome;
  caller.wait_for([&] { outcome = command(caller); });
  return outcome;
}

std::string title_of(const char* command, const Path& subject) {
  return std::string("lockstep ") + command + " " + subject.string();
}

api::CheckSettings check_settings(const Names& backends, const std::string& reference,
                                  bool identical, Index repeats, bool pictures) {
  for (const std::string& backend : backends) {
    if (backend != api::every_gpu) check_backend_name(backend);
  }
  check_backend_name(reference);
  if (repeats < 1) throw InputError("repeat must be 1 or more");
  return {backends, reference, identical, repeats, pictures};
}

nb::list run_in_workers(const Job& job, const Names& targets, const std::vector<Path>& files,
                        const api::CheckSettings& check) {
  Caller caller;
  api::RunResult result;
  caller.wait_for([&] {
    job.limit(caller);
    std::vector<Wire> wires;
    for (const std::string& target : targets) wires.push_back({target, "outputs"});
    result = api::run(caller.context,
                      {api::plan_run(job.pipeline(caller), wires), files, check.backends});
  });
  nb::list arrays;
  for (const Array& array : result.arrays) arrays.append(to_python(array));
  return arrays;
}

Outcome compare(const Job& job, const api::CheckSettings& check, bool sample) {
  return outcome_of([&](Caller& caller) {
    const auto result = api::compare(
        caller.context,
        {job.plan(caller), check, sample ? std::optional(SampleDesign()) : std::nullopt});
    return Outcome{result, result.reports, title_of("compare", job.name)};
  });
}

Outcome diagnose(const Job& job, const api::CheckSettings& check, const std::string& stage,
                 const std::optional<Path>& reproducer, std::optional<double> budget) {
  return outcome_of([&](Caller& caller) {
    const auto result =
        api::diagnose(caller.context, {job.plan(caller),
                                       check,
                                       stage,
                                       reproducer.value_or(""),
                                       {},
                                       budget.value_or(lockstep::diagnose::usual_budget)});
    return Outcome{result, {result.diagnosis.annotated_report()}, title_of("diagnose", job.name)};
  });
}

Outcome record(const Job& job, const api::CheckSettings& check, const Path& file,
               std::optional<Index> max_size) {
  return outcome_of([&](Caller& caller) {
    return Outcome{api::record(caller.context, {job.plan(caller), check, file, max_size}), {}, {}};
  });
}

Outcome verify(const Job& job, const api::CheckSettings& check, const std::optional<Path>& code,
               bool trust) {
  return outcome_of([&](Caller& caller) {
    job.limit(caller);
    baseline::Replay replay{job.all_overrides(), std::nullopt, trust};
    if (code) replay.code = api::open_pipeline(caller.context, *code);
    const auto result = api::verify(caller.context, {job.name, check, replay});
    return Outcome{result, result.reports, title_of("verify", job.name)};
  });
}

Outcome diff(const std::vector<Path>& sides, const Operands& arrays,
             const api::CheckSettings& check, std::optional<double> tolerance) {
  if (tolerance && !(*tolerance >= 0)) throw InputError("tolerance must be 0 or more");
  api::DiffRequest request{sides.at(0),
                           sides.at(1),
                           Names(sides.begin() + 2, sides.end()),
                           {check.require_identical, tolerance, check.pictures},
                           check.reference};
  for (const auto& [name, operand] : arrays) request.in_memory.emplace(name, operand.on_host());
  return outcome_of([&](Caller& caller) {
    const auto result = api::diff(caller.context, request);
    return Outcome{result, result.reports, title_of("diff", request.good + " " + request.bad)};
  });
}

std::string html_of(const Outcome& outcome) {
  return report_html(outcome.reports, outcome.title, io::encode_png);
}

void save(const Outcome& outcome, const Path& file) {
  const std::string ending = lower_case(file.extension());
  api::ReportFiles files{.title = outcome.title};
  if (ending == ".json") {
    files.json = file;
  } else if (ending == ".html") {
    files.html = file;
  } else if (ending == ".xml") {
    files.junit = file;
  } else {
    throw InputError(file.string() + ": a report is saved as .html, .json or, for JUnit, .xml");
  }
  Caller caller;
  caller.wait_for(
      [&] { api::Publication(files, {}).commit(caller.context, outcome.result, outcome.reports); });
}

}  // namespace

void bind_commands(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<api::CheckSettings>(module, "Check")
      .def(nb::new_(&check_settings), "backends"_a, "reference"_a = api::CheckSettings().reference,
           "identical"_a = false, "repeats"_a = usual_repeats, "pictures"_a = false);
  nb::class_<Outcome>(module, "Outcome")
      .def_prop_ro("status",
                   [](const Outcome& self) { return static_cast<int>(self.result.status); })
      .def_prop_ro("text",
                   [](const Outcome& self) { return to_python(printable(self.result.text)); })
      .def_prop_ro("json", [](const Outcome& self) { return to_python(self.result.json); })
      .def("html",
           [](const Outcome& self) {
             std::string page;
             Caller().wait_for([&] { page = html_of(self); });
             return to_python(page);
           })
      .def("save", save, "file"_a);
  module.def("run_in_workers", run_in_workers, "job"_a, "targets"_a, "files"_a, "check"_a);
  module.def("compare", compare, "job"_a, "check"_a, "sample"_a);
  module.def("diagnose", diagnose, "job"_a, "check"_a, "stage"_a, "reproducer"_a.none(),
             "budget"_a.none());
  module.def("record", record, "job"_a, "check"_a, "file"_a, "max_size"_a.none());
  module.def("verify", verify, "job"_a, "check"_a, "code"_a.none(), "trust"_a);
  module.def("diff", diff, "sides"_a, "arrays"_a, "check"_a, "tolerance"_a.none());
  module.def("pipelines", [] {
    std::map<std::string, std::string> summaries;
    for (const api::PipelineExample& example : api::examples(session().installation()))
      summaries[example.name] = example.summary;
    return summaries;
  });
}

}  // namespace lockstep::python
