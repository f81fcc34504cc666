#include "ui/work/session.hpp"

#include <QDir>

#include <fmt/format.h>

#include "core/api/inputs/inputs.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/worker/client.hpp"
#include "core/pipeline/edit.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

using Lane = Jobs::Lane;

CompareOptions Task::compareOptions() const {
  const WorkerOptions worker{settings.timeout, job.stop};
  return {settings.backend.empty() ? explorer.backend({job.stop}).name : settings.backend,
          settings.reference,
          settings.requireIdentical,
          [worker](const std::string& name) { return start_worker(name, worker); },
          settings.repeats,
          {.snapshots = true},
          true};
}

void Task::protect(io::Outputs& outputs, const std::vector<io::Path>& others) const {
  outputs.protect(files_read(survey.pipeline, survey.plan.sources));
  for (const io::Path& file : others) outputs.protect(file);
}

Session::Session(Settings settings)
    : settings_(std::move(settings)),
      explorer_(io::open_inputs, settings_.memoryLimit / 2, settings_.timeout) {
  explorer_.on_stage = [this](const StageRun& stage, std::size_t print, bool whole) {
    QMetaObject::invokeMethod(this, [=, this, backend = explorer_.name()] {
      runs_[{backend, print}] = {stage, whole};
      Q_EMIT ran();
    });
  };
  connect(&document, &Document::replaced, this, [this] { runs_.clear(); });
  connect(&document, &Document::changed, this, &Session::resurvey);

  // Looking for the GPU takes a second, which showing a file should not wait for.
  connect(&jobs, &Jobs::finished, this, [this] {
    if (jobs.isBusy() || !settings_.backend.empty() || std::exchange(lookedForGpu_, true)) return;
    submit(Lane::upkeep, std::bind_front(&Session::findBackend, this));
  });

  // Editors and linkers write a file in several steps.
  filesSettled_.setSingleShot(true);
  filesSettled_.setInterval(150);
  connect(&files_, &QFileSystemWatcher::fileChanged, &filesSettled_, qOverload<>(&QTimer::start));
  connect(&files_, &QFileSystemWatcher::directoryChanged, this, [this] {
    const qsizetype watched = files_.files().size();
    watchFiles();
    if (files_.files().size() > watched) filesSettled_.start();
  });
  connect(&filesSettled_, &QTimer::timeout, this, [this] {
    if (!document.pipeline().code_files().empty())
      jobs.submit(Lane::upkeep, [this](const Job&) { explorer_.stop_worker(); });
    resurvey();
  });
}

void Session::setBackend(const std::string& name) {
  if (name == settings_.backend) return;
  check_backend_name(name);
  settings_.backend = name;
  jobs.cancel({Lane::view, Lane::before, Lane::check});
  Q_EMIT backendChanged();
}

void Session::setReference(const std::string& name) {
  check_backend_name(name);
  settings_.reference = name;
  jobs.cancel({Lane::check});
  Q_EMIT backendChanged();
}

void Session::setMemoryLimit(Index bytes) {
  settings_.memoryLimit = bytes;
  jobs.submit(Lane::upkeep, [this, bytes](const Job& job) {
    explorer_.cache.set_limit(bytes / 2);
    publishEngine(job);
  });
}

void Session::resurvey() {
  surveyed_ = false;
  jobs.cancel({Lane::survey, Lane::view, Lane::before, Lane::check});
  ++revision_;
  submit(Lane::survey, [](const Task&) {});
}

void Session::cancel() {
  lookedForGpu_ = true;  // Finding it would start the work again.
  jobs.cancel({Lane::open, Lane::view, Lane::before, Lane::check, Lane::save});
}

/// Every job surveys afresh, so it is also the first to see that a file has changed.
void Session::adopt(const explore::Survey& fresh, int revision) {
  if (revision != revision_ || (surveyed_ && fresh.prints == survey_.prints)) return;
  survey_ = fresh;
  surveyed_ = true;
  watchFiles();
  Q_EMIT surveyed();
}

void Session::watchFiles() {
  QStringList paths;
  for (const std::string& file : document.pipeline().code_files()) {
    const QFileInfo code(qt(user::plugin_path(file).native()));
    paths << code.filePath() << code.path();
    if (!user::kernel_form(file)) continue;
    for (const QFileInfo& header : code.dir().entryInfoList({"*.h", "*.hpp", "*.cuh"}, QDir::Files))
      paths << header.filePath();
  }
  for (const auto& [key, source] : survey_.plan.sources) {
    const QFileInfo data(qt(source.file.native()));
    if (!source.file.empty()) paths << data.absoluteFilePath() << data.absolutePath();
  }
  paths.removeDuplicates();
  for (const QString& path : files_.files() + files_.directories()) {
    if (paths.removeAll(path) == 0) files_.removePath(path);
  }
  for (const QString& path : paths) {
    if (QFileInfo::exists(path)) files_.addPath(path);
  }
}

void Session::publishEngine(const Job& job) {
  job.post([this, name = explorer_.name(), why = explorer_.why_not_cuda(),
            bytes = explorer_.cache.bytes()] {
    cachedBytes_ = bytes;
    if (!settings_.backend.empty() || name.empty()) return;
    settings_.backend = name;
    whyNotCuda_ = why;
    Q_EMIT backendChanged();
  });
}

void Session::findBackend(const Task& task) {
  if (!task.settings.backend.empty()) return;
  task.explorer.backend({task.job.stop});
  publishEngine(task.job);
}

void Session::submit(Lane lane, const std::function<void(const Task&)>& work,
                     const Jobs::Failure& onFailure) {
  jobs.submit(
      lane,
      [this, work, revision = revision_, chosen = settings_,
       pipeline = document.pipeline()](const Job& job) mutable {
        edit::reload_code(pipeline);
        explorer_.use(chosen.backend);
        const explore::Survey fresh = explorer_.survey(pipeline);
        job.post(std::bind_front(&Session::adopt, this, fresh, revision));
        work({job, explorer_, fresh, chosen});
        publishEngine(job);
      },
      onFailure);
}

void Session::submitRun(Lane lane, const std::function<void(const Task&)>& work) {
  if (const Names files = untrusted(); !files.empty()) {
    throw InputError("Nothing was run, because this pipeline has code of its own: " + join(files) +
                     ". Trust it first, or start with --trust.");
  }
  jobs.cancel({Lane::view, Lane::before, Lane::check});
  const auto run = [this, work](const Task& task) {
    findBackend(task);
    work(task);
    task.job.post([this] { Q_EMIT runEnded(); });
  };
  submit(lane, run, [this](ExitStatus status, const std::string& message) {
    noteFailure(message);
    Q_EMIT jobs.failed(status, message);
  });
}

void Session::runAll() {
  submitRun(Lane::check, [](const Task& task) {
    task.survey.require_complete();
    for (const Step& step : task.survey.plan.steps)
      task.explorer.compute(task.survey, step.outputs.front(), task.observer());
  });
}

void Session::noteFailure(const std::string& message) {
  for (const Step& step : survey_.plan.steps) {
    if (message.find("stage '" + step.name + "'") == std::string::npos) continue;
    runs_[{settings_.backend, survey_.prints.at(step.name)}] = {.failure = message};
    return Q_EMIT ran();
  }
}

const Session::Run* Session::runOf(const std::string& id) const {
  if (!find_named(survey_.plan.steps, id)) return nullptr;
  const auto run = runs_.find({settings_.backend, survey_.prints.at(id)});
  return run == runs_.end() ? nullptr : &run->second;
}

std::optional<double> Session::valueOf(const std::string& id,
                                       const ParameterDeclaration& parameter) const {
  const StageDefinition* stage = find_named(document.pipeline().stages, id);
  if (!stage) return std::nullopt;
  const std::string text = edit::text_of(*stage, parameter.name);
  if (const auto number = parse_number(text)) return number;
  if (text.starts_with('@')) {
    const Names path = split(text.substr(1), '.');
    const Run* run = runOf(path.front());
    if (run && run->failure.empty()) {
      for (const auto& [output, value] : run->stage.scalars) {
        if (output == path.back()) return value;
      }
      return run->stage.value();
    }
  }
  const Step* step = find_named(survey_.plan.steps, id);
  if (!step || !parameter.unit.ends_with("column")) return std::nullopt;
  return static_cast<double>(survey_.plan.inputs_of(*step).at("input").extent(-1) - 1) / 2;
}

Names Session::untrustedIn(const Pipeline& pipeline) const {
  Names files = settings_.trustAll ? Names() : pipeline.code_files();
  std::erase_if(files, [&](const std::string& file) { return trusted_.contains(file); });
  return files;
}

void Session::trust(const Names& files) {
  trusted_.insert(files.begin(), files.end());
  resurvey();
}

bool Session::canShow(const std::string& key) const {
  if (!survey_.plan.specs.contains(key)) return false;
  const Step* maker = survey_.maker(key);
  if (!maker) return true;
  Pipeline above = survey_.pipeline;
  while (above.stages.back().name != maker->name) above.stages.pop_back();
  return untrustedIn(above).empty();
}

ViewItem Session::item(const std::string& key, Lane lane) {
  const Step* maker = survey_.maker(key);
  const ArraySpec& spec = survey_.plan.specs.at(key);
  ViewItem shown{key, fmt::format("{} {}", survey_.prints.at(key), maker ? settings_.backend : ""),
                 maker && maker->outputs.front() == key ? maker->name : key, "", spec};
  shown.fetch = [this, key, lane](const Box& box, const ViewItem::Receiver& receive) {
    if (!surveyed_ || !canShow(key)) return;
    const auto get = [=, this](const Task& task) {
      if (task.survey.maker(key)) findBackend(task);
      if (!task.survey.prints.contains(key)) task.survey.require_complete();
      const bool fits = contains(whole_box(task.survey.plan.specs.at(key)), box);
      const Frame frame{task.explorer.get(
          task.survey, key, fits ? std::optional(box) : std::nullopt, task.observer())};
      task.job.post([=] { receive(frame); });
    };
    submit(lane, get, [this](ExitStatus, const std::string& message) {
      noteFailure(message);
      Q_EMIT viewFailed(message);
    });
  };
  return shown;
}

}  // namespace lockstep::ui
