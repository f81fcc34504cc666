#include <QBuffer>
#include <QPointer>
#include <QSettings>

#include "core/api/export.hpp"
#include "ui/commands/background_status.hpp"
#include "ui/commands/commands.hpp"
#include "ui/commands/queueing.hpp"
#include "ui/panels/export_dialog.hpp"
#include "ui/strings.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

std::optional<view::Levels> levelsInView(const Viewer& viewer) {
  const view::Levels levels = viewer.shading().levels;
  const bool shown = viewer.isReady() && viewer.item().spec.rank() >= 2 && !viewer.showsLabels() &&
                     levels.low < levels.high;
  return shown ? std::optional(levels) : std::nullopt;
}

/// DATA_STAGE, in the folder of the last export, or else beside the data.
io::Path suggestedExport(const Workbench& bench, const ViewItem& shown) {
  const auto& inputs = bench.pipeline().inputs;
  QFileInfo data(
      inputs.empty() ? "" : QDir::cleanPath(qt((inputs[0].folder / inputs[0].path).native())));
  if (data.fileName().contains('*')) data.setFile(data.path());
  const std::string stage = split(shown.subject + ".", '.').front();
  const QString last = QSettings().value("export/folder").toString();
  const QString folder = QFileInfo(last).isDir() ? last
                         : data.exists()         ? data.absolutePath()
                                                 : QDir::currentPath();
  const QString name = data.isDir() ? data.fileName() : data.completeBaseName();
  return io::Path(folder.toStdString()) /
         (data.exists() ? name.toStdString() + "_" + stage : stage);
}

void startExport(Workbench& bench, Background& background, const api::ExportRequest& request,
                 const ArraySpec& spec) {
  const std::string file = request.output;
  const io::Path& named = request.output;
  const std::string name = (named.has_filename() ? named : named.parent_path()).filename();
  const auto ended = [=, &bench](ExitStatus status, const std::string& message) {
    if (status == ExitStatus::done)
      return bench.tell("Wrote " + file + ": " + describe(spec) + ".");
    if (status == ExitStatus::interrupted)
      return bench.tell("The export was stopped, and " + file + " was not written.");
    // An ordinary error would be dismissed by the next edit.
    bench.failure = name + " was not exported: " + withoutOptions(message);
    bench.results->addMessage(bench.failure + "\n");
    bench.notices->show({qt("export " + name), bench.failure, Verdict::failed});
  };
  bench.notices->dismiss(qt("export " + name));
  background.submit(
      {"Exporting " + name, request.output,
       [request](const api::Context& context, const Job&) { api::export_array(context, request); },
       ended});
}

/// Exports what is at hand, or else all of the document's array, which takes a run.
void exportData(Workbench& bench, Background& background) {
  const ViewItem shown = bench.view->viewer->item();
  const std::string key = bench.view->key();
  const ArraySpec spec = shown.frame ? shown.frame->result.array.spec() : shown.spec;
  const auto write = [=, &bench, &background](const io::Path& file, const api::Storage& storage) {
    const bool same =
        bench.session.isSurveyed() && bench.view->viewer->item().version == shown.version;
    if (!shown.frame && !(same && bench.session.canShow(key)))
      throw InputError("Nothing was exported, because the pipeline or its data changed meanwhile.");
    startExport(bench, background,
                {bench.session.partial_plan().pipeline, key,
                 shown.frame ? std::optional(shown.frame->result.array) : std::nullopt,
                 shown.making, bench.session.settings().backend, file, storage},
                storage.spec_for(spec));
  };
  ExportDialog::Subject subject{
      shown.title, spec, suggestedExport(bench, shown),
      files_read(bench.pipeline(), bench.session.partial_plan().plan.sources)};
  std::ranges::copy(bench.checks.check().files, std::back_inserter(subject.inputs));
  for (const Background::Work& work : background.pending()) subject.pending.push_back(work.output);
  subject.inView = [&bench] { return levelsInView(*bench.view->viewer); };
  new ExportDialog(&bench.window, subject, write);
}

void exportFigure(Workbench& bench) {
  const QImage figure = bench.view->viewer->figure();
  const auto write = [&bench, figure](const std::string& file) {
    if (lower_case(io::Path(file).extension()) != ".png")
      throw InputError("cannot write " + file + ": its name must end in .png");
    bench.session.submit(Jobs::Queue::save,
                         [=, &bench, read = bench.checks.check().files](const Task& task) {
                           io::Outputs outputs(task.inputs(read));
                           outputs.reserve(file);
                           QBuffer png;
                           figure.save(&png, "png");
                           outputs.write(file, png.data().toStdString());
                           outputs.commit();
                           task.job.post([=, &bench] { bench.tell("Wrote " + file + "."); });
                         });
  };
  askToSave(&bench.window, "Export the view as a figure", bench.view->shown() + ".png",
            {"PNG pictures (*.png)"}, bench.guarded(write));
}

}  // namespace

void addExporting(Workbench& bench, QMenu& menu) {
  const Viewer* viewer = bench.view->viewer;
  auto* background = new Background(bench.session, &bench);
  new BackgroundStatus(bench, *background);
  bench.add(
      menu, "exportData", "&Export the data…", {"Ctrl+E"},
      [&bench, background] { exportData(bench, *background); },
      [&bench, viewer] { return viewer->item().frame || !bench.view->key().empty(); });
  const auto queue = std::make_shared<QPointer<QueueDialog>>();
  bench.add(
      menu, "queue", "Q&ueue many inputs…", {"Ctrl+B"},
      [=, &bench] {
        if (!*queue)
          *queue = new QueueDialog(bench, *background, [viewer] { return levelsInView(*viewer); });
        (*queue)->present();
      },
      [&bench, queue] { return *queue || bench.hasStages(); });
  bench.add(
      menu, "stopWriting", "Stop &writing", {},
      [background] { background->cancel(background->pending().front().stop.get_token()); },
      [background] { return !background->pending().empty(); });
  bench.add(
      menu, "exportFigure", "Export the view as a fi&gure…", {"Ctrl+Shift+E"},
      [&bench] { exportFigure(bench); }, [viewer] { return viewer->isReady(); });
  const auto write =
      bench.guarded([&bench](const std::string& file) { bench.checks.exportReport(file); });
  bench.add(
      menu, "exportReport", "Export the repor&t…", {"Ctrl+R"},
      [&bench, write] {
        askToSave(&bench.window, "Export the report", "report",
                  {"HTML (*.html)", "JSON (*.json)", "JUnit (*.xml)"}, write);
      },
      [&bench] { return bench.checks.isCurrent(); });
}

}  // namespace lockstep::ui
