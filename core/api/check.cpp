#include "core/api/check.hpp"

#include <fmt/format.h>

#include "core/api/reproducer.hpp"
#include "core/api/run.hpp"
#include "core/report/json_documents.hpp"
#include "core/verify/doctor.hpp"

namespace lockstep::api {
namespace {

using lockstep::diagnose::Diagnosis;

Diagnosis diagnose_on(const Context& context, const Plan& plan, const CheckSettings& check,
                      const std::string& backend, const std::string& stage,
                      std::optional<ReproducerFolder>& folder,
                      double budget = lockstep::diagnose::usual_budget) {
  CompareOptions options = check.options(context, backend);
  options.memory.reset();  // Its experiments need a stage's arrays whole.
  return diagnose_into(folder, plan, {options, context.worker_options(), stage, false, budget},
                       context.observer(plan), check.listener(context));
}

}  // namespace

CompareOptions CheckSettings::options(const Context& context, const std::string& backend,
                                      const char* hint) const {
  if (!hint)
    hint = "The GPU was not checked. --backend cpu compares the two CPU precisions instead.";
  const auto open = [backend, hint, alone = backends.size() < 2,
                     worker = context.worker_options()](const std::string& name) {
    try {
      return start_worker(name, worker);
    } catch (const Unavailable& error) {
      if (!alone || name != backend || !gpu_named(name)) throw;
      throw Unavailable(fmt::format("{}\n{}", error.what(), hint));
    }
  };
  return {backend,           reference,
          require_identical, open,
          repeats,           {.snapshots = pictures, .checksums = backends.size() > 1},
          follow_solvers,    context.memory_limit(),
          all_drift};
}

TrialCallback CheckSettings::listener(const Context& context) const {
  return [this, &context](const StageTrial& trial) {
    context.warn(trial.report.id, trial.report.warnings);
    if (on_stage) on_stage(trial);
  };
}

CheckResult compare(const Context& context, const CompareRequest& request) {
  const Plan& plan = request.subject.plan;
  const CheckSettings& check = request.check;
  Publication publication(request.report, files_read(request.subject.pipeline, plan.sources));
  const Reports reports =
      for_each_backend(check.backends_or("cuda"), [&](const std::string& backend) {
        if (request.sample) return compare_sample(context, plan, check, *request.sample, backend);
        return compare_plan(plan, check.options(context, backend), context.observer(plan),
                            check.listener(context));
      });
  return {publication.commit_check(context, reports), reports};
}

DiagnoseResult diagnose(const Context& context, const DiagnoseRequest& request) {
  const auto& [pipeline, plan] = request.subject;
  Publication publication(request.report, files_read(pipeline, plan.sources));
  std::optional<ReproducerFolder> folder;
  if (!request.reproducer.empty()) folder.emplace(request.reproducer);
  Diagnosis found =
      diagnose_on(context, plan, request.check, request.check.backends_or("cuda").front(),
                  request.stage, folder, request.budget);
  found.report.notes.insert(found.report.notes.begin(), request.notes.begin(), request.notes.end());
  return {publication.commit(context,
                             {found.exit_status(), diagnosis_text(found), diagnosis_json(found)},
                             {found.annotated_report()}),
          found};
}

CheckResult selftest(const Context& context, const SelftestRequest& request) {
  const CheckSettings& check = request.check;
  Publication publication(request.report, {});
  std::optional<ReproducerFolder> folder;
  if (!request.reproducer.empty()) folder.emplace(request.reproducer);
  std::map<std::string, Plan> culprits;
  const Reports reports = for_each_backend(
      check.backends.empty() ? lockstep::doctor::gpu_backends(context.worker_options())
                             : check.backends,
      [&](const std::string& backend) {
        const auto [report, culprit] =
            lockstep::selftest::run(check.options(context, backend), request.schedule,
                                    context.monitor("testing " + backend));
        if (culprit) culprits.emplace(backend, *culprit);
        return report;
      });
  const std::string& worst = decisive(reports).backend.name;
  std::string more;
  if (culprits.contains(worst)) {
    more = folder ? "\n" + diagnosis_text(
                               diagnose_on(context, culprits.at(worst), check, worst, "", folder))
                  : "With --repro DIR, selftest diagnoses that case and writes a reproducer.\n";
  }
  return {publication.commit_check(context, reports, more), reports};
}

}  // namespace lockstep::api
