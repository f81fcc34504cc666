#include "ui/main_window.hpp"

#include <QActionGroup>
#include <QCloseEvent>
#include <QGuiApplication>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QProgressBar>
#include <QScreen>
#include <QSettings>
#include <QStatusBar>
#include <QToolButton>

#include "ui/commands/commands.hpp"
#include "ui/icons.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {
namespace {

constexpr int layoutVersion = 1;
constexpr QSize usualSize(1366, 720);

QComboBox* backendChoice(QToolBar& tools, const QString& label, const QString& name) {
  auto* choice = new QComboBox;
  choice->setObjectName(name);
  choice->setAccessibleName(name);
  choice->setToolTip(name + ": cuda:N and worker:COMMAND can be typed");
  choice->setEditable(true);
  choice->setCompleter(nullptr);
  choice->setMinimumContentsLength(8);
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->addItems({"cuda", "cuda-jit", "cpu", "cpu64"});
  auto* caption = new QLabel(label);
  caption->setBuddy(choice);
  caption->setContentsMargins(8, 0, 4, 0);
  tools.addWidget(caption);
  tools.addWidget(choice);
  return choice;
}

}  // namespace

MainWindow::MainWindow(Settings settings) {
  const QSettings stored;
  if (const int mebibytes = stored.value("memory").toInt(); mebibytes > 0)
    settings.memoryLimit = Index{mebibytes} << 20;
  applyTheme(stored.value("theme").toString());
  setWindowIcon(applicationIcon());
  setAcceptDrops(true);
  Workbench& bench = *(bench_ = std::make_unique<Workbench>(*this, settings));

  auto* centre = new QWidget;
  auto* column = new QVBoxLayout(centre);
  column->setContentsMargins(4, 4, 4, 0);
  column->setSpacing(3);
  column->addWidget(bench.notices);
  column->addWidget(pages_, 1);
  pages_->addWidget(bench.start);
  pages_->addWidget(bench.view);
  setCentralWidget(centre);
  setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
  stages_ = addDock("Pipeline", bench.list, Qt::LeftDockWidgetArea);
  form_ = addDock("Settings", bench.form, Qt::LeftDockWidgetArea);
  results_ = addDock("Results", bench.results, Qt::BottomDockWidgetArea);
  results_->setFeatures(results_->features() | QDockWidget::DockWidgetVerticalTitleBar);

  QMenu* file = menuBar()->addMenu("&File");
  opening_ = std::make_unique<Opening>(bench, *file);
  file->addSeparator();
  addExporting(bench, *file);
  file->addSeparator();
  bench.add(*file, "quit", "&Quit", {"Ctrl+Q"}, [this] { close(); });
  addEditing(bench, *opening_, *menuBar()->addMenu("&Edit"));
  addViewMenu(*menuBar()->addMenu("&View"));
  addMarking(bench, *menuBar()->addMenu("Re&gion"));
  QMenu* run = menuBar()->addMenu("&Run");
  addRunning(bench, *run);
  addPrograms(bench, *opening_, *run);
  addTracing(bench, *menuBar()->addMenu("&Trace"));
  addHelp(bench, *menuBar()->addMenu("&Help"));
  bench.start->offer({bench.action("open"), bench.action("openFolder"), bench.action("openScan"),
                      bench.action("new"), bench.action("diff")},
                     bench.action("doctor"));
  addTools();
  addStatus();

  if (!restoreGeometry(stored.value("geometry").toByteArray()))
    resize(QGuiApplication::platformName() == "offscreen"
               ? usualSize
               : usualSize.expandedTo(0.85 * screen()->availableSize())
                     .boundedTo(screen()->availableSize()));
  arrange();
  layout_ = stored.value("layout", saveState(layoutVersion)).toByteArray();
  for (QDockWidget* dock : {stages_, form_, results_}) dock->hide();
  Document& document = bench.session.document;
  for (const auto signal : {&Document::changed, &Document::saved})
    connect(&document, signal, this, &MainWindow::showPage);
  connect(&document.history, &QUndoStack::cleanChanged, this, &MainWindow::showPage);
  connect(&bench.checks, &Checks::changed, this, &MainWindow::showPage);
  connect(bench.results, &Results::wanted, results_, &QWidget::show);
  connect(bench.results, &Results::emptied, results_, &QWidget::hide);
  showPage();
  if (!settings.other.empty())
    bench.checks.difference(settings.subject, settings.other);
  else if (!settings.subject.empty())
    opening_->open({settings.subject}, settings.overrides);
}

MainWindow::~MainWindow() {
  bench_->session.jobs.shutDown();
  // The widgets use the session as they go.
  for (QWidget* part : std::initializer_list<QWidget*>{stages_, form_, results_, centralWidget()}) {
    for (QObject* child : part->findChildren<QObject*>()) child->blockSignals(true);
  }
  for (QWidget* part : std::initializer_list<QWidget*>{stages_, form_, results_, centralWidget()})
    delete part;
}

QDockWidget* MainWindow::addDock(const QString& title, QWidget* content, Qt::DockWidgetArea area) {
  auto* dock = new QDockWidget(title);
  dock->setObjectName(title);
  dock->setWidget(content);
  addDockWidget(area, dock);
  return dock;
}

void MainWindow::arrange() {
  for (QDockWidget* dock : {stages_, form_, results_}) {
    dock->setFloating(false);
    addDockWidget(dock == results_ ? Qt::BottomDockWidgetArea : Qt::LeftDockWidgetArea, dock);
    dock->show();
  }
  const int em = fontMetrics().height();
  resizeDocks({stages_}, {24 * em}, Qt::Horizontal);
  resizeDocks({stages_, form_}, {2 * height() / 5, 3 * height() / 5}, Qt::Vertical);
  resizeDocks({results_}, {Results::thumbnailSize + 5 * em}, Qt::Vertical);
  results_->hide();
}

void MainWindow::showPage() {
  const Document& document = bench_->session.document;
  const Check& check = bench_->checks.check();
  const bool stored = check.kind == Check::Kind::stored;
  const bool working = stored || !document.isEmpty();
  setWindowTitle(working
                     ? qt(stored ? check.title : document.name()).replace("[*]", "[*][*]") + "[*]"
                     : "Lockstep[*]");
  setWindowModified(document.isModified());
  if (std::exchange(showsStored_, stored) != stored) {
    bench_->form->select(stored ? "" : bench_->list->selected());
    stages_->setWindowTitle(stored ? "Steps" : stages_->objectName());
    form_->setHidden(stored);  // Stored results have no settings.
  }
  for (QAction* action : {bench_->view->beforeAfter, bench_->view->hold})
    action->setEnabled(bench_->isEditing());
  const bool same = working == (pages_->currentWidget() == bench_->view);
  pages_->setCurrentIndex(working ? 1 : 0);
  bench_->updateActions();
  if (same) return;
  if (working) {
    if (!restoreState(layout_, layoutVersion)) arrange();
    if (stored) form_->hide();
    return results_->hide();
  }
  layout_ = saveState(layoutVersion);
  for (QDockWidget* dock : {stages_, form_, results_}) dock->hide();
}

void MainWindow::addViewMenu(QMenu& menu) {
  StageView& view = *bench_->view;
  view.beforeAfter->setObjectName("beforeAfter");
  view.beforeAfter->setShortcut(Qt::Key_B);
  view.beforeAfter->setIconText("Before/after");
  view.beforeAfter->setToolTip("The stage's input against its output: B");
  view.hold->setObjectName("hold");
  view.hold->setShortcut(Qt::Key_H);
  view.hold->setIconText("Hold");
  view.hold->setToolTip("Keep this stage in view while you change others: H");
  view.cleanChain->setObjectName("cleanChain");
  view.cleanChain->setShortcut(Qt::Key_U);
  view.cleanChain->setToolTip(
      "Set the result against the reference's own run, which never had the faulty input: U");
  menu.addActions({view.beforeAfter, view.hold, view.cleanChain});
  menu.addSeparator();
  view.viewer->bar->addTo(menu);
  menu.addSeparator();

  QMenu* panels = menu.addMenu("Pan&els");
  for (QDockWidget* dock : {stages_, form_, results_}) panels->addAction(dock->toggleViewAction());
  bench_->add(*panels, "arrange", "&Reset the layout", {}, [this] { arrange(); });
  panels->addSeparator();
  const auto focus = [&](const QString& text, const char* keys, QWidget* part, QDockWidget* dock) {
    bench_->add(
        *panels, "", text, {keys},
        [=] {
          if (dock) dock->show();
          QWidget* first =
              part->focusPolicy() & Qt::TabFocus || part->focusProxy() ? part : nullptr;
          for (QWidget* child : part->findChildren<QWidget*>()) {
            if (!first && child->isVisible() && (child->focusPolicy() & Qt::TabFocus))
              first = child;
          }
          if (first) first->setFocus(Qt::ShortcutFocusReason);
        },
        [&view] { return !view.isHidden(); });
  };
  focus("Go to the pipeline", "Ctrl+1", bench_->list, stages_);
  focus("Go to the settings", "Ctrl+2", bench_->form, form_);
  focus("Go to the picture", "Ctrl+3", view.viewer, nullptr);
  focus("Go to the results", "Ctrl+4", bench_->results, results_);

  QMenu* themes = menu.addMenu("&Theme");
  auto* group = new QActionGroup(themes);
  for (const QString theme : {"desktop", "light", "dark"}) {
    QAction* action = group->addAction(
        themes->addAction(theme.left(1).toUpper() + "&" + theme.mid(1), this, [theme] {
          QSettings().setValue("theme", theme);
          applyTheme(theme);
        }));
    action->setObjectName(theme);
    action->setCheckable(true);
    action->setChecked(theme == QSettings().value("theme", "desktop"));
  }
}

void MainWindow::addTools() {
  QToolBar* tools = addToolBar("Commands");
  tools->setObjectName("commands");
  tools->setMovable(false);
  tools->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  tools->setIconSize(QSize(1, 1) * fontMetrics().height());
  for (const QString name :
       {"open", "add", "", "run", "compare", "diagnose", "", "beforeAfter", "hold", "pin", ""}) {
    QAction* action = name.isEmpty() ? tools->addSeparator() : bench_->action(name);
    action->setIcon(actionIcon(name));
    action->setIconVisibleInMenu(false);
    tools->addAction(action);
  }
  Session& session = bench_->session;
  QComboBox* backend = backendChoice(*tools, "&Backend", "Backend");
  QComboBox* reference = backendChoice(*tools, "&against", "Reference");
  const auto showChoice = [=, &session] {
    backend->setCurrentText(qt(session.settings().backend));
    reference->setCurrentText(qt(session.settings().reference));
  };
  for (QComboBox* choice : {backend, reference}) {
    const auto choose = [=, this, &session] {
      const std::string name = choice->currentText().trimmed().toStdString();
      if (name != (choice == backend ? session.settings().backend : session.settings().reference))
        bench_->attempt(
            [&] { choice == backend ? session.setBackend(name) : session.setReference(name); });
      showChoice();
    };
    choice->setInsertPolicy(QComboBox::NoInsert);
    connect(choice, &QComboBox::activated, bench_.get(), choose);
    connect(choice->lineEdit(), &QLineEdit::editingFinished, bench_.get(), choose);
  }
  connect(&session, &Session::backendChanged, this, showChoice);
  showChoice();
}

void MainWindow::addStatus() {
  QLabel* why = plainLabel("notice");
  QLabel* activity = plainLabel("activity");
  QLabel* memory = plainLabel("cached");
  auto* progress = new QProgressBar;
  progress->setAccessibleName("Progress");
  progress->setFixedSize(140, fontMetrics().height());
  progress->setTextVisible(false);
  auto* cancel = new QToolButton;
  cancel->setDefaultAction(bench_->action("cancel"));
  cancel->setFixedHeight(fontMetrics().height() + 4);
  statusBar()->setMinimumHeight(fontMetrics().height() + 10);
  for (QLabel* label : {why, activity, memory}) label->setWordWrap(false);
  statusBar()->addWidget(why, 1);
  const std::vector<QWidget*> busy{activity, progress, cancel};
  for (QWidget* part : busy) statusBar()->addPermanentWidget(part);
  statusBar()->addPermanentWidget(memory);

  Session& session = bench_->session;
  connect(&session, &Session::backendChanged, this, [=, &session] {
    const bool fellBack = session.settings().backend == "cpu" && !session.whyNotCuda().empty();
    why->setText(fellBack ? qt("Using the CPU: " + split(session.whyNotCuda(), '\n').front()) : "");
    why->setToolTip(asTip(session.whyNotCuda()));
  });
  // Brief work shows nothing, so that the bar does not flash at each step of a slider.
  auto* lasted = new QTimer(this);
  lasted->setSingleShot(true);
  connect(lasted, &QTimer::timeout, this, [=] {
    for (QWidget* part : busy) part->show();
  });
  connect(&session.jobs, &Jobs::started, this, [=] {
    if (!lasted->isActive()) lasted->start(200);
    activity->clear();
    progress->setRange(0, 0);
  });
  connect(&session.jobs, &Jobs::progressed, this,
          [=](const std::string& stage, const std::string& what, double fraction) {
            activity->setText(qt(stage.empty() ? what : stage + ": " + what));
            progress->setRange(0, 1000);
            progress->setValue(static_cast<int>(1000 * fraction));
          });
  connect(&session.jobs, &Jobs::finished, this, [=, &session] {
    if (session.jobs.isBusy()) return;
    lasted->stop();
    for (QWidget* part : busy) part->hide();
    memory->setText(session.cachedBytes() == 0
                        ? ""
                        : qt(format_bytes(static_cast<double>(session.cachedBytes())) + " cached"));
  });
}

void MainWindow::closeEvent(QCloseEvent* event) {
  bench_->form->commit();
  if (!mayClose_) {
    event->ignore();
    if (bench_->session.jobs.isBusy(Jobs::Queue::save))
      return bench_->showError(
          "A file is still being written. Wait for it, or cancel it, before closing.");
    if (bench_->session.document.isModified()) {
      return opening_->whenSaved([this] {
        mayClose_ = true;
        opening_->recovery.abandon();
        close();
      });
    }
  }
  event->accept();
  if (showsStored_) form_->show();
  QSettings stored;
  stored.setValue("geometry", saveGeometry());
  stored.setValue("layout",
                  pages_->currentWidget() == bench_->view ? saveState(layoutVersion) : layout_);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  if (!urls.empty() && std::ranges::all_of(urls, &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
  Names paths;
  for (const QUrl& url : event->mimeData()->urls())
    paths.push_back(url.toLocalFile().toStdString());
  event->setDropAction(Qt::CopyAction);  // A file manager deletes what it takes to have been moved.
  event->accept();
  bench_->attempt([&] { opening_->open(paths); });
}

}  // namespace lockstep::ui
