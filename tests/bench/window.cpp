// Times the real window, from an input to the end of its painting.
// usage: lockstep-bench-window [BACKEND]

#include <QAbstractSpinBox>
#include <QApplication>
#include <QProcess>
#include <QSettings>
#include <QWindow>
#include <algorithm>

#include <fmt/format.h>

#include "ui/main_window.hpp"
#include "ui/strings.hpp"

namespace {

using namespace lockstep;

void settle(ui::MainWindow& window) {
  do {
    QApplication::processEvents(window.bench().session.jobs.isBusy() ? QEventLoop::WaitForMoreEvents
                                                                     : QEventLoop::AllEvents);
  } while (window.bench().session.jobs.isBusy());
  QApplication::sendPostedEvents();  // The painting.
  QApplication::sync();
  if (!window.bench().failure.empty()) throw InputError(window.bench().failure);
}

void time(const std::string& what, int count, const std::function<void(int)>& work) {
  std::vector<double> seconds;
  for (int i = 0; i <= count; ++i) {
    const Stopwatch watch;
    work(i);
    if (i > 0) seconds.push_back(watch.seconds());
  }
  std::ranges::sort(seconds);
  fmt::print("{:<48} median {:6.1f} ms, slowest {:6.1f} ms\n", what,
             1e3 * seconds[seconds.size() / 2], 1e3 * seconds.back());
}

void time_viewing(ui::MainWindow& window, const std::string& what) {
  const ui::ViewBar& bar = *window.bench().view->viewer->bar;
  const auto alternate = [&](const std::string& name, QAction* there, QAction* back) {
    time(what + ": " + name, 40, [&](int i) {
      (i / 3 % 2 == 0 ? there : back)->trigger();
      settle(window);
    });
    bar.fit->trigger();
  };
  alternate("next slice", bar.next, bar.previous);
  alternate("zoom", bar.zoomIn, bar.zoomOut);
  auto* histogram = window.bench().view->viewer->findChild<ui::Histogram*>();
  time(what + ": contrast", 40, [&](int i) {
    Q_EMIT histogram->adjusted({-1, 1 + i / 40.0});
    settle(window);
  });
}

void time_ring_removal(const std::string& backend) {
  ui::MainWindow window({.subject = "ct-parallel",
                         .overrides = {.inputs = {"scan=sample:ct-parallel-900x128x1024"}},
                         .backend = backend,
                         .installation = Installation::of_this_program()});
  window.resize(1920, 1080);
  window.show();
  settle(window);
  ui::Workbench& bench = window.bench();
  bench.view->hold->trigger();
  bench.list->select("remove_stripes");
  settle(window);
  time("1024^2 of 128 rows: a new ring removal", 9, [&](int) {
    window.findChild<QAbstractSpinBox*>("widest")->stepUp();
    settle(window);
    if (!bench.view->viewer->isReady()) throw StageFailure("no slice came");
  });
}

void time_turning(ui::MainWindow& window) {
  const ui::ViewBar& bar = *window.bench().view->viewer->bar;
  auto& volume = *window.bench().view->viewer->findChild<ui::VolumeView*>();
  const auto finish = [&] {
    while (volume.isBusy()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    settle(window);
  };
  for (const auto& [name, action] :
       {std::pair<std::string, QAction*>("maximum", bar.solid), {"shaded", bar.shaded}}) {
    action->trigger();
    settle(window);
    finish();
    const std::string what = "512^3, " + name + ", on " + window.bench().session.settings().backend;
    if (!volume.picture().plane.read) throw StageFailure(volume.picture().title.toStdString());
    time(what + ": a turn", 40, [&](int) {
      QEventLoop frame;
      QObject::connect(&volume, &ui::VolumeView::rendered, &frame, &QEventLoop::quit);
      volume.turn(0.05, 0.02);
      frame.exec();
      settle(window);
    });
    time(what + ": the fine picture", 3, [&](int) {
      volume.turn(0.4, 0.2);
      finish();
    });
  }
}

void time_all(const std::string& backend, const std::filesystem::path& folder) {
  time("from the program's start to its window", 9,
       [](int) { QProcess::execute(QApplication::applicationFilePath(), {"--appear"}); });
  const auto open = [&](const std::string& stages) {
    write_file(folder / "p.toml", "format = 1\n[inputs]\n" + stages);
    auto window = std::make_unique<ui::MainWindow>(
        ui::Settings{.subject = folder / "p.toml",
                     .backend = backend,
                     .installation = Installation::of_this_program()});
    window->resize(1920, 1080);
    window->show();
    settle(*window);
    return window;
  };
  {
    const auto window = open("image = 'sample:noise-8x2048x2048'\n[[stage]]\nkind = 'gaussian'");
    window->bench().action("run")->trigger();
    settle(*window);
    time_viewing(*window, "2048 x 2048");
    window->bench().action("compare")->trigger();
    settle(*window);
    time_viewing(*window, "both and their difference");
  }
  time_turning(*open("image = 'sample:noise-512x512x512'\n[[stage]]\nkind = 'crop'"));
  time_ring_removal(backend);
  const auto window = open(
      "scan = 'sample:ct-parallel-1536x4x2048'\n[[stage]]\nkind = 'flat_field'\n[[stage]]\nkind = "
      "'minus_log'\n[[stage]]\nkind = 'fbp_filter'\n[[stage]]\nkind = 'backproject'");
  time("a new centre, 1536 angles, on " + window->bench().session.settings().backend,
       window->bench().session.whyNotCuda().empty() && backend != "cpu" ? 40 : 3, [&](int) {
         window->findChild<QAbstractSpinBox*>("center")->stepUp();
         settle(*window);
         if (!window->bench().view->viewer->isReady()) throw StageFailure("no slice came");
       });
}

}  // namespace

int main(int argc, char** argv) try {
  const QApplication application(argc, argv);
  QApplication::setStyle("Fusion");
  const std::string argument = QApplication::arguments().value(1).toStdString();
  const TemporaryFolder folder;
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, ui::qt(folder.path().native()));
  qputenv("XDG_DATA_HOME", folder.path().c_str());
  if (argument != "--appear") return time_all(argument, folder.path()), 0;
  ui::MainWindow window({});
  window.show();
  while (!window.windowHandle()->isExposed()) QApplication::processEvents();
  QApplication::sync();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
