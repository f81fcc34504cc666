#include "ui/commands/opening.hpp"

#include <QSettings>

#include "core/api/describe.hpp"
#include "core/pipeline/edit.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

Opening::Opening(Workbench& bench, QMenu& menu)
    : recovery(bench.session.document), bench_(bench), document_(bench.session.document) {
  const auto openIt = bench.guarded([this](const std::string& path) { open({path}); });
  QWidget* window = &bench.window;
  bench.add(menu, "new", "&New pipeline", QKeySequence::New,
            [this] { whenSaved([this] { showPipeline({.inputs = {{.name = "data"}}}, false); }); });
  bench.add(menu, "open", "&Open…", QKeySequence::Open,
            [=] { askToOpen(window, "Open data, a pipeline, a baseline or a kernel", openIt); });
  bench.add(menu, "openFolder", "Open a &folder of images…", {"Ctrl+Shift+O"},
            [=] { askForFolder(window, "Open a folder of images", openIt); });
  bench.add(menu, "openScan", "Open a scan in &parts…", {},
            [=, this] { askForScan(window, {}, std::bind_front(&Opening::showData, this)); });
  recent_ = menu.addMenu("Open &recent");
  menu.addSeparator();
  const auto hasStages = [this] { return bench_.hasStages(); };
  bench.add(
      menu, "save", "&Save the pipeline", QKeySequence::Save, [this] { save(false, [] {}); },
      hasStages);
  bench.add(
      menu, "saveAs", "Save the pipeline &as…", {"Ctrl+Shift+S"}, [this] { save(true, [] {}); },
      hasStages);
  bench.add(menu, "close", "&Close", {"Ctrl+W"}, [this] {
    if (bench_.checks.check().kind == Check::Kind::stored) return bench_.checks.clear();
    whenSaved([this] { document_.reset({}); });
  });

  connect(bench.start, &StartPage::fileChosen, this, openIt);
  connect(bench.start, &StartPage::exampleChosen, this, [this](const std::string& name) {
    const Pipeline& example = find_named(examples_, name)->pipeline;
    bench_.session.trust(example.code_files());
    showPipeline(example, false);
  });
  connect(&document_, &Document::replaced, this, [this] {
    for (const char* topic : {"offer", "scan", "changed"}) bench_.notices->dismiss(topic);
    offered_.clear();
  });
  connect(&document_, &Document::changed, this, &Opening::followInputs);
  connect(&recovery.jobs, &Jobs::failed, this,
          [this](ExitStatus, const std::string& message) { bench_.showError(message); });
  fileSettled_.setSingleShot(true);
  fileSettled_.setInterval(150);
  connect(&file_, &QFileSystemWatcher::fileChanged, &fileSettled_, qOverload<>(&QTimer::start));
  connect(&fileSettled_, &QTimer::timeout, this, &Opening::followFile);
  bench.session.jobs.submit(
      Jobs::Queue::upkeep,
      [this, installation = bench.session.settings().installation](const Job& job) {
        job.post([this, all = api::examples(installation)] {
          bench_.start->setExamples(examples_ = all);
        });
      });
  showRecent();
  offerRecovery();
}

void Opening::open(const Names& paths, const Overrides& overrides) {
  bench_.session.jobs.cancel(
      {Jobs::Queue::open, Jobs::Queue::view, Jobs::Queue::before, Jobs::Queue::check});
  if (paths.size() == 1) return openOne(paths.front(), overrides);
  bench_.session.jobs.submit(Jobs::Queue::open, [=, this](const Job& job) {
    const bool pair = api::is_pair_to_diff(paths);
    job.post([=, this] {
      if (pair) return bench_.checks.difference(paths[0], paths[1]);
      askForScan(&bench_.window, api::guess_scan_parts(paths),
                 std::bind_front(&Opening::showData, this));
    });
  });
}

void Opening::openOne(const std::string& path, const Overrides& overrides) {
  const Installation installation = bench_.session.settings().installation;
  bench_.session.jobs.submit(Jobs::Queue::open, [=, this](const Job& job) {
    const api::FileKind kind = api::kind_of_file(path);
    std::error_code absent;
    const auto shipped = std::filesystem::exists(path, absent) ? std::vector<api::PipelineExample>()
                                                               : api::examples(installation);
    if (const api::PipelineExample* example = find_named(shipped, path)) {
      job.post(
          [this, pipeline = api::with_first_scan(with_overrides(example->pipeline, overrides))] {
            whenSaved([=, this] { showPipeline(pipeline, false); });
          });
    } else if (kind == api::FileKind::kernel) {
      job.post([=, this] { openKernel(path); });
    } else if (kind == api::FileKind::capture) {
      job.post([=, this] {
        remember(path);
        bench_.checks.openCaptures(path);
      });
    } else if (kind == api::FileKind::baseline) {
      job.post([=, this] {
        remember(path);
        bench_.checks.verify(path, bench_.session.settings().trustAll);
      });
    } else if (kind == api::FileKind::pipeline) {
      const Pipeline written = read_pipeline(path);
      const Pipeline whole = with_overrides(written, overrides);
      const Pipeline pipeline = api::with_first_scan(whole);
      job.post([=, this, text = read_file(path)] {
        whenSaved([=, this] {
          remember(path);
          document_.onDisk = text;
          // What the command line changed is not to replace the file unasked.
          showPipeline(pipeline, pipeline_text(pipeline) == pipeline_text(written));
          tellOfSeries(whole, pipeline);
        });
      });
    } else {
      openData(path, overrides, job);
    }
  });
}

void Opening::openData(const std::string& path, const Overrides& overrides, const Job& job) {
  const auto show = [=, this](const Inputs& inputs) {
    remember(path);
    Pipeline data = with_overrides({.inputs = inputs}, overrides);
    std::ranges::copy(data.select, std::back_inserter(data.inputs.front().select));
    showData(data.inputs);
  };
  try {
    const api::DataFile file = api::recognise_data(path);
    job.post(
        [=, this] { chooseArray(file, [=](const InputDefinition& input) { show({input}); }); });
  } catch (const InputError& error) {
    if (!api::is_ambiguity(error.what()) || !QFileInfo(qt(path)).isDir()) throw;
    const api::ScanReview review{.problem = error.what(), .candidates = api::part_candidates(path)};
    job.post([=, this] {
      askForScan(&bench_.window, api::likeliest_parts(review.candidates), show, review);
    });
  }
}

void Opening::locate(const std::string& path,
                     const std::function<void(const InputDefinition&)>& then) {
  bench_.session.jobs.submit(Jobs::Queue::open, [=, this](const Job& job) {
    job.post([=, this, file = api::recognise_data(path)] { chooseArray(file, then); });
  });
}

void Opening::chooseArray(const api::DataFile& file,
                          const std::function<void(const InputDefinition&)>& then) {
  const auto chosen = bench_.guarded([=](const std::string& dataset) {
    InputDefinition input = file.input;
    input.dataset = dataset;
    then(input);
  });
  file.choices.empty() ? chosen("")
                       : askForArray(&bench_.window, file.input.path, file.choices, chosen);
}

void Opening::openKernel(const std::string& path) {
  bench_.session.submit(Jobs::Queue::open, [=, this](const Task& task) {
    const std::string starter = api::info(task.context, {std::filesystem::absolute(path)}).text;
    task.job.post([=, this] {
      editAsText(document_.isEmpty() ? starter : "\n" + starter.substr(starter.find("[[stage]]")));
    });
  });
}

void Opening::editAsText(const std::string& addition) {
  const io::Path folder = document_.file().parent_path();
  const std::string text = document_.isEmpty() ? "" : saved_text(savable(), folder);
  askForText(&bench_.window, text + addition, [=, this](const std::string& edited) {
    Pipeline parsed = parse_pipeline(edited, "line", folder);
    parsed.file = document_.pipeline().file;
    if (bench_.checks.check().kind == Check::Kind::stored) bench_.checks.clear();
    document_.edit("edit the text", [&](Pipeline& pipeline) { pipeline = parsed; });
    if (!addition.empty()) bench_.list->select(parsed.stages.back().name);
  });
}

void Opening::showPipeline(const Pipeline& pipeline, bool savesToItsFile) {
  document_.reset(pipeline, savesToItsFile ? std::filesystem::absolute(pipeline.file) : "");
  watchFile();
  bench_.list->select(pipeline.stages.empty() ? pipeline.inputs.front().name
                                              : pipeline.stages.back().name);
  bench_.list->setFocus();
}

void Opening::showData(const Inputs& inputs) {
  whenSaved([=, this] {
    previous_ = document_.pipeline();
    showPipeline({.inputs = inputs}, false);
    offerPipelines(true);
  });
}

void Opening::remember(const std::string& path) {
  constexpr qsizetype most = 12;
  const QString whole =
      path.starts_with("sample:") ? qt(path) : QFileInfo(qt(path)).absoluteFilePath();
  QSettings stored;
  QStringList files = stored.value("recent").toStringList();
  files.removeAll(whole);
  files.prepend(whole);
  stored.setValue("recent", files.mid(0, most));
  showRecent();
}

void Opening::showRecent() {
  const QStringList files = QSettings().value("recent").toStringList();
  bench_.start->setRecent(files);
  recent_->clear();
  recent_->setEnabled(!files.empty());
  for (const QString& file : files)
    recent_->addAction(asCaption(file.toStdString()), this,
                       [=, this] { open({file.toStdString()}); });
}

}  // namespace lockstep::ui
