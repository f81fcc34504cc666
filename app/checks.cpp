#include "app/checks.hpp"

#include <fmt/format.h>

#include "app/publish.hpp"
#include "app/run.hpp"
#include "app/terminal.hpp"
#include "core/api/inputs/inputs.hpp"
#include "core/api/reproducer.hpp"
#include "core/report/json_documents.hpp"
#include "core/verify/doctor.hpp"

namespace lockstep {
namespace {

/// What the commands that check a pipeline start from.
struct Check {
  Check(const Arguments& arguments, const std::stop_token& stop)
      : pipeline(with_overrides(read_pipeline(arguments.subject), arguments.overrides)),
        plan(make_plan(pipeline, io::open_inputs)),
        outputs(files_read(pipeline, plan.sources)),
        terminal(plan, stop) {
    reserve_reports(arguments, outputs);
  }

  Pipeline pipeline;
  Plan plan;
  io::Outputs outputs;
  Terminal terminal;
};

diagnose::Diagnosis examine(const Plan& plan, const Arguments& arguments,
                            const std::string& backend, std::optional<io::ReproducerFolder>& folder,
                            const std::stop_token& stop) {
  Terminal terminal(plan, stop);
  return io::diagnose_into(folder, plan,
                           {compare_options(arguments, backend, stop, cpu_hint),
                            {arguments.timeout, stop},
                            arguments.stage},
                           terminal.observer(), terminal.warner());
}

}  // namespace

CompareOptions compare_options(const Arguments& arguments, const std::string& backend,
                               const std::stop_token& stop, const std::string& hint) {
  const auto open = [backend, hint, alone = arguments.backends.size() < 2,
                     options = WorkerOptions{arguments.timeout, stop}](const std::string& name) {
    try {
      return start_worker(name, options);
    } catch (const Unavailable& error) {
      if (!alone || name != backend || !gpu_named(name)) throw;
      throw Unavailable(fmt::format("{}\n{}", error.what(), hint));
    }
  };
  return {backend,
          arguments.reference,
          arguments.require_identical,
          open,
          arguments.repeats,
          {.snapshots = !arguments.html.empty(), .checksums = arguments.backends.size() > 1}};
}

ExitStatus compare(const Arguments& arguments, const std::stop_token& stop) {
  Check check(arguments, stop);
  const Reports reports =
      for_each_backend(arguments.backends_or("cuda"), [&](const std::string& backend) {
        if (arguments.sample) return compare_sample(check.plan, arguments, backend, stop);
        return compare_plan(check.plan, compare_options(arguments, backend, stop, cpu_hint),
                            check.terminal.observer(), check.terminal.warner());
      });
  check.terminal.clear();
  return publish(arguments, check.outputs, reports, stop);
}

ExitStatus find_cause(const Arguments& arguments, const std::stop_token& stop) {
  Check check(arguments, stop);
  std::optional<io::ReproducerFolder> folder;
  if (!arguments.reproducer.empty()) folder.emplace(arguments.reproducer);
  const diagnose::Diagnosis diagnosis =
      examine(check.plan, arguments, arguments.backend_or("cuda"), folder, stop);
  write_pages(arguments, check.outputs, {diagnosis.annotated_report()});
  publish(arguments, check.outputs, diagnosis_text(diagnosis), diagnosis_json(diagnosis), stop);
  return diagnosis.exit_status();
}

ExitStatus test_self(const Arguments& arguments, const std::stop_token& stop) {
  io::Outputs outputs;
  reserve_reports(arguments, outputs);
  std::optional<io::ReproducerFolder> folder;
  if (!arguments.reproducer.empty()) folder.emplace(arguments.reproducer);
  Terminal terminal(stop);
  std::map<std::string, Plan> culprits;
  const Reports reports =
      for_each_backend(arguments.backends.empty() ? doctor::gpu_backends({arguments.timeout, stop})
                                                  : arguments.backends,
                       [&](const std::string& backend) {
                         const selftest::Outcome outcome = selftest::run(
                             compare_options(arguments, backend, stop, cpu_hint),
                             arguments.schedule, terminal.monitor("testing " + backend));
                         if (outcome.culprit) culprits.emplace(backend, *outcome.culprit);
                         return outcome.report;
                       });
  terminal.clear();
  const std::string& worst = decisive(reports).backend.name;
  std::string more;
  if (culprits.contains(worst)) {
    more = folder ? fmt::format("\n{}", diagnosis_text(examine(culprits.at(worst), arguments, worst,
                                                               folder, stop)))
                  : "With --repro DIR, selftest diagnoses that case and writes a reproducer.\n";
  }
  return publish(arguments, outputs, reports, stop, more);
}

}  // namespace lockstep
