#include <QBuffer>

#include "core/api/sweep.hpp"
#include "ui/commands/commands.hpp"
#include "ui/panels/dialogs.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

QStringList arrayFilters() {
  QStringList filters;
  for (const io::Format& format : io::formats()) {
    if (!format.write) continue;
    const QString filter = qt(format.name + " (*" + join(format.endings, " *") + ")");
    filters.insert(filter.contains("*.tif") ? 0 : filters.size(), filter);
  }
  return filters;
}

ArraySpec writeFrame(const Task& task, const Frame& frame, const io::Extras& making,
                     const io::Path& file, const std::vector<io::Path>& read) {
  const Array& array = frame.result.array;
  io::Outputs outputs(task.inputs(read));
  outputs.reserve_array(file, array.spec());
  outputs.write(file, source_of(array), task.context.monitor("writing " + file.string()), making);
  outputs.commit({task.job.stop});
  return array.spec();
}

/// Exports what is at hand, or else all of the document's array, which may take a run.
void exportData(Workbench& bench) {
  const ViewItem shown = bench.view->viewer->item();
  const std::string key = bench.view->key();
  const auto write = [=, &bench](const std::string& file) {
    const bool same =
        bench.session.isSurveyed() && bench.view->viewer->item().version == shown.version;
    if (!shown.frame && !(same && bench.session.canShow(key)))
      throw InputError("Nothing was exported, because the pipeline or its data changed meanwhile.");
    bench.session.submit(
        Jobs::Queue::save, [=, &bench, read = bench.checks.check().files](const Task& task) {
          const ArraySpec spec =
              shown.frame ? writeFrame(task, *shown.frame, shown.making, file, read)
                          : api::export_array(task.context,
                                              {task.explorer, task.partial_plan, key, file, read});
          task.job.post([=, &bench] { bench.tell("Wrote " + file + ": " + describe(spec) + "."); });
        });
  };
  askToSave(&bench.window, "Export the data", split(shown.subject, '.').front(), arrayFilters(),
            bench.guarded(write));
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
  bench.add(
      menu, "exportData", "&Export the data…", {"Ctrl+E"}, [&bench] { exportData(bench); },
      [&bench, viewer] { return viewer->item().frame || !bench.view->key().empty(); });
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
