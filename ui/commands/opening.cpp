#include "ui/commands/opening.hpp"

#include <QSettings>

#include "core/api/describe.hpp"
#include "core/api/recognise.hpp"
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
    for (const char* topic : {"offer", "changed"}) bench_.notices->dismiss(topic);
  });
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
  bench_.session.jobs.submit(Jobs::Queue::open, [=, this](const Job& job) {
    const api::FileKind kind = api::kind_of_file(path);
    if (kind == api::FileKind::kernel) {
      job.post([=, this] { openKernel(path); });
    } else if (kind == api::FileKind::baseline) {
      job.post([=, this] {
        remember(path);
        bench_.checks.verify(path, bench_.session.settings().trustAll);
      });
    } else if (kind == api::FileKind::pipeline) {
      const Pipeline written = read_pipeline(path);
      const Pipeline pipeline = with_overrides(written, overrides);
      job.post([=, this, text = read_file(path)] {
        whenSaved([=, this] {
          remember(path);
          document_.onDisk = text;
          // What the command line changed is not to replace the file unasked.
          showPipeline(pipeline, pipeline_text(pipeline) == pipeline_text(written));
        });
      });
    } else {
      job.post([=, this] {
        locate(path, [=, this](const InputDefinition& input) {
          remember(path);
          Pipeline data = with_overrides({.inputs = {input}}, overrides);
          std::ranges::copy(data.select, std::back_inserter(data.inputs.front().select));
          showData(data.inputs);
        });
      });
    }
  });
}

void Opening::locate(const std::string& path,
                     const std::function<void(const InputDefinition&)>& then) {
  bench_.session.jobs.submit(Jobs::Queue::open, [=, this](const Job& job) {
    const api::DataFile file = api::recognise_data(path);
    const auto chosen = bench_.guarded([=](const std::string& dataset) {
      InputDefinition input = file.input;
      input.dataset = dataset;
      then(input);
    });
    job.post([=, this] {
      file.choices.empty() ? chosen("") : askForArray(&bench_.window, path, file.choices, chosen);
    });
  });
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
    const Pipeline previous = document_.pipeline();
    showPipeline({.inputs = inputs}, false);
    offerPipelines(previous);
  });
}

void Opening::offerPipelines(const Pipeline& previous) {
  bench_.session.submit(Jobs::Queue::open, [=, this](const Task& task) {
    std::vector<api::PipelineExample> suited =
        api::examples_for(task.context.installation, task.partial_plan);
    suited.resize(std::min<std::size_t>(4, suited.size()));
    if (!previous.stages.empty() && !previous.inputs.empty())
      suited.insert(suited.begin(),
                    {"The last pipeline", join(names_of(previous.stages)), previous});
    Notice offer{"offer", "Process it with", {}, {}};
    for (const auto& [name, summary, pipeline] : suited)
      offer.buttons.push_back(
          {name, std::bind_front(&Opening::apply, this, name, pipeline), summary});
    offer.buttons.push_back({"Stages of my own…", [this] { bench_.action("add")->trigger(); }});
    const auto data = task.partial_plan.plan.specs.find("data");
    if (data != task.partial_plan.plan.specs.end() && data->second.rank() > 1 &&
        !is_complex(data->second.dtype)) {
      offer.buttons.push_back({"It is a CT scan…", [this] {
                                 Inputs inputs = document_.pipeline().inputs;
                                 inputs.front().name = "scan";
                                 askForScan(&bench_.window, inputs,
                                            std::bind_front(&Opening::showData, this));
                               }});
    }
    task.job.post([=, this] { bench_.notices->show(offer); });
  });
}

void Opening::apply(const std::string& name, const Pipeline& chosen) {
  document_.edit("apply " + name,
                 [&](Pipeline& pipeline) { pipeline = api::on_inputs(chosen, pipeline.inputs); });
  bench_.notices->dismiss("offer");
  bench_.list->select(chosen.stages.back().name);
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
