#include "ui/work/session.hpp"

#include <QDir>
#include <QStandardPaths>

#include <fmt/format.h>

#include "core/api/inputs/inputs.hpp"
#include "core/api/trace.hpp"
#include "core/backend/user/code.hpp"
#include "core/backend/worker/client.hpp"
#include "core/pipeline/edit.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

using Queue = Jobs::Queue;

api::PlannedPipeline Task::subject() const {
  partial_plan.require_complete();
  return {partial_plan.pipeline, partial_plan.plan};
}

api::CheckSettings Task::checkSettings() const {
  return {
      .backends = {settings.backend.empty() ? explorer.backend({job.stop}).name : settings.backend},
      .reference = settings.reference,
      .require_identical = settings.requireIdentical,
      .repeats = settings.repeats,
      .pictures = true,
      .all_drift = true,
      .follow_solvers = true};
}

std::vector<io::Path> Task::inputs(const std::vector<io::Path>& others) const {
  std::vector<io::Path> files = files_read(partial_plan.pipeline, partial_plan.plan.sources);
  files.insert(files.end(), others.begin(), others.end());
  return files;
}

std::string scratchFolder() {
  const QString folder = QStandardPaths::writableLocation(QStandardPaths::CacheLocation);
  QDir().mkpath(folder);
  return folder.toStdString();
}

Session::Session(Settings settings)
    : settings_(std::move(settings)),
      trust_(settings_.trustAll),
      explorer_(io::open_inputs, settings_.memoryLimit / 2,
                {settings_.installation, settings_.timeout}) {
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
    submit(Queue::upkeep, std::bind_front(&Session::findBackend, this));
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
      jobs.submit(Queue::upkeep, [this](const Job&) { explorer_.stop_worker(); });
    resurvey();
  });
}

void Session::setBackend(const std::string& name) {
  if (name == settings_.backend) return;
  check_backend_name(name);
  settings_.backend = name;
  jobs.cancel({Queue::view, Queue::before, Queue::check});
  Q_EMIT backendChanged();
}

void Session::setReference(const std::string& name) {
  check_backend_name(name);
  settings_.reference = name;
  jobs.cancel({Queue::check});
  Q_EMIT backendChanged();
}

void Session::setMemoryLimit(Index bytes) {
  settings_.memoryLimit = bytes;
  jobs.submit(Queue::upkeep, [this, bytes](const Job& job) {
    explorer_.cache.set_limit(bytes / 2);
    publishEngine(job);
  });
}

void Session::resurvey() {
  surveyed_ = false;
  jobs.cancel({Queue::plan, Queue::view, Queue::before, Queue::check});
  ++revision_;
  submit(Queue::plan, [](const Task&) {});
}

void Session::cancel() {
  lookedForGpu_ = true;  // Finding it would start the work again.
  jobs.cancel({Queue::open, Queue::view, Queue::before, Queue::check, Queue::save});
}

/// Every job plans afresh, so it is also the first to see that a file has changed.
void Session::adopt(const execute::PartialPlan& fresh, int revision) {
  if (revision != revision_ || (surveyed_ && fresh.fingerprints == partial_plan_.fingerprints))
    return;
  partial_plan_ = fresh;
  surveyed_ = true;
  watchFiles();
  Q_EMIT planned();
}

void Session::watchFiles() {
  QStringList paths;
  for (const std::string& file : document.pipeline().code_files()) {
    if (file.starts_with(user::example_prefix)) continue;
    const QFileInfo code(qt(file));
    paths << code.filePath() << code.path();
    if (!user::kernel_form(file)) continue;
    for (const QFileInfo& header : code.dir().entryInfoList({"*.h", "*.hpp", "*.cuh"}, QDir::Files))
      paths << header.filePath();
  }
  for (const auto& [key, source] : partial_plan_.plan.sources) {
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

void Session::submit(Queue queue, const std::function<void(const Task&)>& work,
                     const Jobs::Failure& onFailure) {
  jobs.submit(
      queue,
      [this, work, revision = revision_, chosen = settings_,
       pipeline = document.pipeline()](const Job& job) mutable {
        edit::reload_code(pipeline);
        explorer_.use(chosen.backend);
        const execute::PartialPlan fresh = explorer_.partial_plan(pipeline);
        job.post(std::bind_front(&Session::adopt, this, fresh, revision));
        work({job, explorer_, fresh, chosen,
              job.context({.installation = chosen.installation,
                           .timeout = chosen.timeout,
                           .memory = chosen.memory,
                           .scratch = scratchFolder()})});
        publishEngine(job);
      },
      onFailure);
}

void Session::submitRun(Queue queue, const std::function<void(const Task&)>& work) {
  trust_.require(document.pipeline());
  jobs.cancel({Queue::view, Queue::before, Queue::check});
  const auto run = [this, work](const Task& task) {
    findBackend(task);
    work(task);
    task.job.post([this] { Q_EMIT runEnded(); });
  };
  submit(queue, run,
         [this](ExitStatus status, const std::string& message, const std::string& stage) {
           noteFailure(message, stage);
           Q_EMIT jobs.failed(status, message);
         });
}

void Session::runAll() {
  submitRun(Queue::check, [](const Task& task) {
    task.partial_plan.require_complete();
    for (const Step& step : task.partial_plan.plan.steps)
      task.explorer.compute(task.partial_plan, step.outputs.front(), task.observer());
  });
}

void Session::noteFailure(const std::string& message, const std::string& stage) {
  if (!find_named(partial_plan_.plan.steps, stage)) return;
  runs_[{settings_.backend, partial_plan_.fingerprints.at(stage)}] = {.failure = message};
  Q_EMIT ran();
}

const Session::Run* Session::runOf(const std::string& id) const {
  if (!find_named(partial_plan_.plan.steps, id)) return nullptr;
  const auto run = runs_.find({settings_.backend, partial_plan_.fingerprints.at(id)});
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
  const Step* step = find_named(partial_plan_.plan.steps, id);
  if (!step || !parameter.unit.ends_with("column")) return std::nullopt;
  return static_cast<double>(partial_plan_.plan.inputs_of(*step).at("input").extent(-1) - 1) / 2;
}

void Session::trust(const Names& files) {
  trust_.add(files);
  resurvey();
}

bool Session::canShow(const std::string& key) const {
  return partial_plan_.plan.specs.contains(key) && trust_.covers(partial_plan_, key);
}

ViewItem Session::item(const std::string& key, Queue queue) {
  const Step* maker = partial_plan_.maker(key);
  const ArraySpec& spec = partial_plan_.plan.specs.at(key);
  ViewItem shown{
      key, fmt::format("{} {}", partial_plan_.fingerprints.at(key), maker ? settings_.backend : ""),
      maker && maker->outputs.front() == key ? maker->name : key, "", spec};
  shown.bySinograms = api::is_made_by_sinograms(partial_plan_, key);
  shown.fetch = [this, key, queue](const Box& box, const ViewItem::Receiver& receive) {
    if (!surveyed_ || !canShow(key)) return;
    const auto get = [=, this](const Task& task) {
      if (task.partial_plan.maker(key)) findBackend(task);
      if (!task.partial_plan.fingerprints.contains(key)) task.partial_plan.require_complete();
      const bool fits = contains(whole_box(task.partial_plan.plan.specs.at(key)), box);
      const Frame frame{task.explorer.get(
          task.partial_plan, key, fits ? std::optional(box) : std::nullopt, task.observer())};
      task.job.post([=] { receive(frame); });
    };
    submit(queue, get, [this](ExitStatus, const std::string& message, const std::string& stage) {
      noteFailure(message, stage);
      Q_EMIT viewFailed(message);
    });
  };
  return shown;
}

}  // namespace lockstep::ui
