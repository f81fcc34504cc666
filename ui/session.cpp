#include "ui/session.hpp"

#include <algorithm>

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
  untrusted_.clear();
  job_.start(std::move(work));
  Q_EMIT started();
}

Pipeline Session::load(const Settings& chosen) {
  Pipeline pipeline = with_overrides(read_pipeline(chosen.pipeline), chosen.overrides);
  job_.post([this, pipeline] { model_.setPipeline(pipeline); });
  return pipeline;
}

Plan Session::planToRun(const Settings& chosen) {
  const Pipeline pipeline = load(chosen);
  Names files = chosen.trustAll ? Names() : pipeline.code_files();
  std::erase_if(
      files, [&](const std::string& file) { return std::ranges::count(chosen.trusted, file) > 0; });
  if (files.empty()) return make_plan(pipeline, io::open_inputs);
  job_.post([this, files] { untrusted_ = files; });
  throw InputError("Nothing was run, because this pipeline has code of its own: " + join(files) +
                   ". --trust allows it.");
}

Observer Session::observe(const Plan& plan, const std::stop_token& stop) {
  return {stop,
          [this, &plan](const Activity& activity) {
            const std::string id = plan.steps[activity.step].name;
            const double fraction = (static_cast<double>(activity.step) + activity.fraction) /
                                    static_cast<double>(plan.steps.size());
            job_.post([=, this] {
              model_.setRunning(id);
              Q_EMIT progressed(QString::fromStdString(id + ": " + activity.what), fraction);
            });
          },
          [this, &plan](std::size_t step, const std::string& text) {
            job_.post([this, id = plan.steps[step].name, text] { model_.addPrinted(id, text); });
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
    Plan plan = planToRun(chosen);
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
    const Plan plan = planToRun(chosen);
    const auto open = [&](const std::string& name) {
      return start_worker(name, {chosen.timeout, stop});
    };
    const Report report = compare_plan(
        plan, {chosen.backend, chosen.reference, chosen.requireIdentical, open, chosen.repeats},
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
    outputs.reserve_array(file, array.spec());
    outputs.write(file, array,
                  {stop,
                   [this](double fraction) {
                     job_.post([=, this] { Q_EMIT progressed(tr("saving"), fraction); });
                   }},
                  {pipeline_text(pipeline), host_environment()});
    outputs.commit();
    return ExitStatus::done;
  });
}

}  // namespace lockstep::ui
