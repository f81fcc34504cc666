#include "ui/session.hpp"

#include "core/compare/compare.hpp"
#include "core/io/inputs.hpp"
#include "core/io/outputs.hpp"
#include "core/worker/client.hpp"

namespace lockstep::ui {

void Session::connectJob() {
  connect(&job_, &Job::finished, this, [this](ExitStatus status, const QString& error) {
    model_.setRunning("");
    Q_EMIT finished(status, error);
  });
}

void Session::start(Job::Work work) {
  if (isBusy()) return;
  job_.start(std::move(work));
  Q_EMIT started();
}

Pipeline Session::load(const Settings& chosen) {
  Pipeline pipeline = with_overrides(read_pipeline(chosen.pipeline), chosen.overrides);
  job_.post([this, pipeline] { model_.setPipeline(pipeline); });
  return pipeline;
}

Observer Session::observe(const Plan& plan, const std::stop_token& stop) {
  return {stop, [this, &plan](const Activity& activity) {
            const std::string id = plan.steps[activity.step].name;
            const double fraction = (static_cast<double>(activity.step) + activity.fraction) /
                                    static_cast<double>(plan.steps.size());
            job_.post([=, this] {
              model_.setRunning(id);
              Q_EMIT progressed(QString::fromStdString(id + ": " + activity.what), fraction);
            });
          }};
}

void Session::open() {
  start([this, chosen = settings](const std::stop_token& stop) {
    if (chosen.backend.empty()) {
      const DefaultBackend found = start_default_worker({chosen.timeout, stop});
      job_.post([this, name = found.backend->info().name, why = found.why_not_cuda] {
        settings.backend = name;
        Q_EMIT backendFound(QString::fromStdString(why));
      });
    }
    if (!chosen.pipeline.empty()) make_plan(load(chosen), io::open_inputs);
    return ExitStatus::done;
  });
}

void Session::run() {
  start([this, chosen = settings](const std::stop_token& stop) {
    Plan plan = make_plan(load(chosen), io::open_inputs);
    for (const Step& step : plan.steps) {
      plan.targets.insert(plan.targets.end(), step.outputs.begin(), step.outputs.end());
    }
    const auto backend = start_worker(chosen.backend, {chosen.timeout, stop});
    run_plan(plan, *backend, observe(plan, stop),
             [&](const StageRun& stage) { job_.post([this, stage] { model_.record(stage); }); });
    return ExitStatus::done;
  });
}

void Session::compare() {
  start([this, chosen = settings](const std::stop_token& stop) {
    const Plan plan = make_plan(load(chosen), io::open_inputs);
    const auto open = [&](const std::string& name) {
      return start_worker(name, {chosen.timeout, stop});
    };
    const Report report = compare_plan(
        plan, {chosen.backend, chosen.reference, chosen.requireIdentical, open},
        observe(plan, stop),
        [&](const StageTrial& trial) { job_.post([this, trial] { model_.record(trial); }); });
    const std::string sides = describe(report.backend) + " against " + report.reference.name;
    job_.post([this, verdict = report.verdict(), text = headline(report) + "\n" + sides] {
      Q_EMIT compared(verdict, QString::fromStdString(text));
    });
    return report.exit_status();
  });
}

void Session::save(const Array& array, const std::filesystem::path& file) {
  start([this, array, file, chosen = settings](const std::stop_token& stop) {
    const Pipeline pipeline = with_overrides(read_pipeline(chosen.pipeline), chosen.overrides);
    io::Outputs outputs(pipeline, io::open_inputs(pipeline));
    outputs.reserve_array(file);
    outputs.write(file, array,
                  {stop, [this](double fraction) {
                     job_.post([=, this] { Q_EMIT progressed(tr("saving"), fraction); });
                   }});
    outputs.commit();
    return ExitStatus::done;
  });
}

}  // namespace lockstep::ui
