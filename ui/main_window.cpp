#include "ui/main_window.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QProgressBar>
#include <QPushButton>
#include <QSplitter>
#include <QStatusBar>
#include <QStyledItemDelegate>
#include <QToolBar>
#include <QTreeView>

#include "ui/stage_view.hpp"
#include "ui/verdict_style.hpp"

namespace lockstep::ui {
namespace {

/// Keeps the first divergence's colour when it is selected, and gives rows some air.
class StageDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                               const QModelIndex& index) const override {
    return {QStyledItemDelegate::sizeHint(option, index).width() + 8,
            2 * option.fontMetrics.height()};
  }

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    if (option->backgroundBrush == Qt::NoBrush) return;
    option->palette.setColor(QPalette::Highlight, option->backgroundBrush.color().darker(120));
    option->palette.setColor(QPalette::HighlightedText, Qt::white);
  }
};

QComboBox* backendChooser(const QString& name, const std::string& chosen) {
  auto* chooser = new QComboBox;
  chooser->setObjectName(name);
  chooser->setAccessibleName(name);
  chooser->setEditable(true);
  chooser->setMinimumContentsLength(14);
  chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  chooser->setToolTip(QObject::tr("Choose one, or type cuda:N or worker:COMMAND"));
  chooser->addItems({"cuda", "cuda-jit", "cpu", "cpu64"});
  const QString text = QString::fromStdString(chosen);
  if (!text.isEmpty() && chooser->findText(text) < 0) chooser->addItem(text);
  chooser->setCurrentIndex(std::max(0, chooser->findText(text)));
  chooser->lineEdit()->setCursorPosition(0);
  return chooser;
}

QLabel* messageLabel(const char* name) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setTextFormat(Qt::PlainText);
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setWordWrap(true);
  label->setMargin(8);
  label->hide();
  return label;
}

}  // namespace

MainWindow::MainWindow(Settings settings)
    : session_(std::move(settings)),
      backend_(backendChooser("Backend", session_.settings.backend)),
      reference_(backendChooser("Reference", session_.settings.reference)),
      notice_(messageLabel("notice")),
      banner_(messageLabel("banner")),
      stages_(new QTreeView),
      view_(new StageView),
      progress_(new QProgressBar) {
  buildActions();
  buildViews();
  connectSession();
  resize(1340, 700);
  session_.open();
}

void MainWindow::buildActions() {
  const auto add = [this](QMenu* menu, const char* name, const QString& text,
                          const QKeySequence& key, auto action) {
    QAction* item = menu->addAction(text);
    item->setObjectName(name);
    item->setShortcut(key);
    item->setToolTip(item->toolTip() + " (" + key.toString(QKeySequence::NativeText) + ")");
    connect(item, &QAction::triggered, this, action);
    return item;
  };
  QMenu* file = menuBar()->addMenu(tr("&File"));
  open_ = add(file, "open", tr("&Open Pipeline…"), QKeySequence::Open, &MainWindow::openPipeline);
  save_ = add(file, "save", tr("&Save Result…"), QKeySequence::Save, &MainWindow::saveResult);
  add(file, "quit", tr("&Quit"), Qt::CTRL | Qt::Key_Q, &MainWindow::close);
  QMenu* pipeline = menuBar()->addMenu(tr("&Pipeline"));
  run_ = add(pipeline, "run", tr("&Run"), Qt::Key_F5, [this] { begin(&Session::run); });
  compare_ =
      add(pipeline, "compare", tr("&Compare"), Qt::Key_F6, [this] { begin(&Session::compare); });
  cancel_ = add(pipeline, "cancel", tr("C&ancel"), Qt::Key_Escape, [this] { session_.cancel(); });

  QToolBar* bar = addToolBar(tr("Pipeline"));
  bar->setMovable(false);
  bar->toggleViewAction()->setVisible(false);
  bar->addActions({run_, compare_, cancel_});
  bar->addSeparator();
  bar->addWidget(new QLabel(tr(" Backend ")));
  bar->addWidget(backend_);
  bar->addWidget(new QLabel(tr("  Reference ")));
  bar->addWidget(reference_);
}

void MainWindow::buildViews() {
  stages_->setAccessibleName(tr("Stages"));
  stages_->setModel(&session_.model());
  stages_->setItemDelegate(new StageDelegate(stages_));
  stages_->setRootIsDecorated(false);
  stages_->setAllColumnsShowFocus(true);
  stages_->header()->setStretchLastSection(false);
  stages_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  stages_->header()->setSectionResizeMode(StageModel::Stage, QHeaderView::Stretch);

  auto* splitter = new QSplitter;
  splitter->addWidget(stages_);
  splitter->addWidget(view_);
  splitter->setStretchFactor(1, 1);
  splitter->setSizes({390, 950});
  QFont bold = font();
  bold.setBold(true);
  banner_->setFont(bold);
  notice_->setStyleSheet("background: #fff3cd; color: #4d3800");

  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(notice_);
  layout->addWidget(banner_);
  layout->addWidget(splitter, 1);
  progress_->setMaximumWidth(260);
  statusBar()->addPermanentWidget(progress_);
  stages_->setFocus();
}

void MainWindow::connectSession() {
  connect(&session_, &Session::started, this, [this] {
    progress_->setValue(0);
    updateControls();
  });
  connect(&session_, &Session::progressed, this, [this](const QString& activity, double fraction) {
    statusBar()->showMessage(activity);
    progress_->setValue(qRound(100 * fraction));
  });
  connect(&session_, &Session::backendFound, this, [this](const QString& whyNotCuda) {
    backend_->setCurrentText(QString::fromStdString(session_.settings.backend));
    notice_->setText(tr("Using cpu, so no GPU is used or checked: %1.").arg(whyNotCuda));
    notice_->setVisible(!whyNotCuda.isEmpty());
  });
  connect(backend_, &QComboBox::currentTextChanged, notice_, &QWidget::hide);
  connect(&session_, &Session::compared, this, &MainWindow::showBanner);
  connect(&session_, &Session::finished, this, &MainWindow::finish);
  connect(&session_.model(), &StageModel::modelReset, this, [this] { selectStage(0); });
  connect(&session_.model(), &StageModel::recorded, this, &MainWindow::followResults);
  connect(stages_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
          &MainWindow::showCurrentStage);
}

void MainWindow::openPipeline() {
  const QString file =
      QFileDialog::getOpenFileName(this, tr("Open Pipeline"), {}, tr("Pipelines (*.toml)"));
  if (file.isEmpty()) return;
  session_.settings.pipeline = file.toStdString();
  session_.settings.overrides = {};
  session_.settings.trusted = {};
  session_.model().setPipeline({});
  begin(&Session::open);
}

void MainWindow::saveResult() {
  QFileDialog dialog(this, tr("Save Result"), {},
                     tr("Arrays (*.h5 *.tif *.npy *.mat *.nii *.nii.gz *.cfl *.png *.csv *.mtx)"));
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix("h5");
  if (dialog.exec() != QDialog::Accepted || !view_->result()) return;
  session_.save(*view_->result(), dialog.selectedFiles().constFirst().toStdString());
}

void MainWindow::begin(void (Session::*action)()) {
  session_.settings.backend = backend_->currentText().trimmed().toStdString();
  session_.settings.reference = reference_->currentText().trimmed().toStdString();
  banner_->hide();
  lastAction_ = action;
  (session_.*action)();
}

void MainWindow::finish(ExitStatus status, const QString& error) {
  statusBar()->showMessage(status == ExitStatus::interrupted ? tr("Cancelled") : tr("Ready"));
  if (!error.isEmpty() && status != ExitStatus::interrupted) {
    showBanner(status == ExitStatus::diverged ? Verdict::failed : Verdict::inconclusive, error);
  }
  updateControls();
  if (!session_.untrusted().empty()) askToTrust(session_.untrusted());
}

void MainWindow::askToTrust(const Names& files) {
  auto* question = new QMessageBox(QMessageBox::Warning, tr("Run this pipeline's code?"),
                                   tr("This pipeline runs code, which can do anything that you "
                                      "can:\n\n%1\n\nRun it only if you trust where it came from.")
                                       .arg(QString::fromStdString(join(files, "\n"))),
                                   QMessageBox::Cancel, this);
  question->setTextFormat(Qt::PlainText);
  question->setAttribute(Qt::WA_DeleteOnClose);
  question->setDefaultButton(QMessageBox::Cancel);
  connect(question->addButton(tr("&Trust and Run"), QMessageBox::AcceptRole), &QPushButton::clicked,
          this, [this, files] {
            session_.settings.trusted.insert(session_.settings.trusted.end(), files.begin(),
                                             files.end());
            begin(lastAction_);
          });
  question->open();
}

/// Selects each stage as it finishes, up to the first divergence. Once the user has chosen a
/// stage, only a divergence moves the selection.
void MainWindow::followResults(int latest) {
  const auto divergence = session_.model().firstDivergence();
  const int current = stages_->currentIndex().row();
  const int target = divergence.value_or(latest);
  if (target > followed_ && (divergence || current == followed_)) {
    selectStage(target);
  } else if (current == latest) {
    showCurrentStage();
  }
}

void MainWindow::selectStage(int row) {
  followed_ = row;
  const QModelIndex index = session_.model().index(row, 0);
  if (index == stages_->currentIndex()) showCurrentStage();
  stages_->setCurrentIndex(index);
}

void MainWindow::showCurrentStage() {
  const QModelIndex index = stages_->currentIndex();
  view_->showStage(index.isValid() ? session_.model().entry(index.row()) : StageEntry());
  updateControls();
}

void MainWindow::showBanner(Verdict verdict, const QString& text) {
  banner_->setStyleSheet("color: white; background: " + verdictColor(verdict).name());
  banner_->setText(text);
  banner_->show();
}

void MainWindow::updateControls() {
  const bool busy = session_.isBusy();
  const QString file = QString::fromStdString(session_.settings.pipeline.filename());
  setWindowTitle(file.isEmpty() ? "Lockstep" : file + " – Lockstep");
  open_->setEnabled(!busy);
  save_->setEnabled(!busy && view_->result() != nullptr);
  run_->setEnabled(!busy && !file.isEmpty());
  compare_->setEnabled(run_->isEnabled());
  cancel_->setEnabled(busy);
  backend_->setEnabled(!busy);
  reference_->setEnabled(!busy);
  progress_->setVisible(busy);
}

}  // namespace lockstep::ui
