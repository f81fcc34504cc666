#include "tests/ui/fixture.hpp"

#include <QAbstractButton>
#include <QApplication>
#include <QFileDialog>
#include <QMessageBox>
#include <QMimeData>
#include <QSettings>

#include <fmt/format.h>

#include "ui/strings.hpp"
#include "ui/work/background.hpp"

namespace lockstep::test {

using ui::qt;

QRgb colour_at(ui::Canvas& canvas, view::Point element) {
  return canvas.grab().toImage().pixel(canvas.positionOf(element).toPoint());
}

void drag(ui::Canvas& canvas, view::Point from, view::Point to, Qt::KeyboardModifier key) {
  const QPoint end = canvas.positionOf(to).toPoint();
  QTest::mousePress(&canvas, Qt::LeftButton, key, canvas.positionOf(from).toPoint());
  QTest::mouseMove(&canvas, end);
  QTest::mouseRelease(&canvas, Qt::LeftButton, key, end);
  QApplication::processEvents();
}

Window::Window() {
  QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, qt(home_ / "config"));
  qputenv("XDG_DATA_HOME", QByteArray::fromStdString(home_ / "data"));
  qputenv("XDG_CACHE_HOME", QByteArray::fromStdString(home_ / "cache"));
}

void Window::start(ui::Settings settings) {
  settings.installation = installation();
  tester_.reset();
  window_.reset();
  window_ = std::make_unique<ui::MainWindow>(settings);
  tester_ = std::make_unique<QAbstractItemModelTester>(
      &bench().model, QAbstractItemModelTester::FailureReportingMode::Fatal);
  window_->show();
  settle();
}

void Window::open(const std::string& backend, const std::string& pipeline) {
  start({pipeline,
         {.inputs = pipeline == ct_parallel ? save_small_scan(folder_) : Names()},
         backend});
}

void Window::settle() {
  QApplication::processEvents();
  ASSERT_TRUE(QTest::qWaitFor([&] { return !bench().session.jobs.isBusy(); }, 300'000));
  QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  QApplication::processEvents();
}

void Window::keys(const QKeySequence& sequence) {
  window_->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window_.get()));
  QTest::keySequence(window_->windowHandle(), sequence);
  settle();
}

void Window::press(const char* action) {
  ASSERT_TRUE(bench().action(action)->isEnabled()) << action;
  bench().action(action)->trigger();
  settle();
}

void Window::click(const QString& button) {
  QTest::mouseClick(&find<QAbstractButton>(button), Qt::LeftButton);
  settle();
}

void Window::type(const QString& field, const std::string& text) {
  auto& editor = find<QWidget>(field);
  QTest::keySequence(&editor, QKeySequence::SelectAll);
  QTest::keyClick(&editor, Qt::Key_Backspace);
  QTest::keyClicks(&editor, qt(text));
  if (editor.window() == window_.get()) QTest::keyClick(&editor, Qt::Key_Return);
  settle();
}

void Window::choose(const QString& list, const std::string& item) {
  auto& choice = find<QComboBox>(list);
  const int index = choice.findText(qt(item));
  ASSERT_GE(index, 0) << item;
  choice.setCurrentIndex(index);
  Q_EMIT choice.activated(index);
  settle();
}

void Window::select(const std::string& row) {
  const Names all = rows();
  const QModelIndex index = bench().model.index(
      static_cast<int>(std::ranges::find(all, row) - all.begin()), StageModel::Status);
  ASSERT_TRUE(index.isValid()) << row;
  QTest::mouseClick(bench().list->viewport(), Qt::LeftButton, {},
                    bench().list->visualRect(index).center());
  settle();
}

void Window::drop(const Names& files) {
  QList<QUrl> urls;
  for (const std::string& file : files)
    urls << QUrl::fromLocalFile(QFileInfo(qt(file)).absoluteFilePath());
  QMimeData data;
  data.setUrls(urls);
  QDragEnterEvent enter({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window_.get(), &enter);
  QDropEvent dropped({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window_.get(), &dropped);
  settle();
}

void Window::add_stage(const std::string& search) {
  keys({"Ctrl+K"});
  type("Search", search);
  accept_dialog();
}

void Window::answer(const std::string& file) {
  find<QLineEdit>("fileNameEdit").setText(qt(file));
  static_cast<QDialog&>(find<QFileDialog>()).accept();
  settle();
}

void Window::accept_dialog() {
  QTest::keyClick(&find<QDialog>(), Qt::Key_Return);
  settle();
}

void Window::export_as(const std::string& file) {
  type("Save as", file);
  accept_dialog();
  finish_writing();
}

void Window::finish_writing() {
  const auto* background = bench().findChild<ui::Background*>();
  ASSERT_TRUE(QTest::qWaitFor([&] { return background->pending().empty(); }, 300'000));
  settle();
}

std::string Window::write_scan_folder(const std::string& name) {
  const ct::SimulatedScan sample = ct::simulate_parallel_scan({90, 6, 96});
  std::filesystem::create_directory(folder_ / name);
  for (const auto& [stem, frames] :
       {std::pair("tomo", sample.scan), {"flat", sample.flats}, {"dark", sample.darks}}) {
    for (Index i = 0; i < (frames.spec().extent(0) == 90 ? 90 : 1); ++i) {
      const Array frame = crop(frames, {{i, i + 1}, {0, 6}, {0, 96}});
      save(fmt::format("{}/{}_{:04}.tif", folder_ / name, stem, i),
           {image_spec({6, 96}, frame.spec().dtype), frame.memory()});
    }
  }
  return folder_ / name;
}

void Window::click_in_message(int standard_button) {
  find<QMessageBox>().button(static_cast<QMessageBox::StandardButton>(standard_button))->click();
  settle();
}

std::vector<ui::Canvas*> Window::canvases() {
  std::vector<ui::Canvas*> all;
  for (ui::Canvas* canvas : viewer().findChildren<ui::Canvas*>()) {
    if (canvas->isVisible()) all.push_back(canvas);
  }
  std::ranges::sort(all, {}, &QWidget::x);
  return all;
}

std::string Window::label(const char* name) {
  const QLabel* found = shown<QLabel>(name);
  EXPECT_TRUE(!found || found->textFormat() == Qt::PlainText) << name;
  return found ? found->text().toStdString() : "";
}

std::string Window::status(const std::string& row) {
  const StageModel::Row* found = find_named(bench().model.rows(), row);
  return found ? found->status : "(absent)";
}

Names Window::flagged() {
  Names said;
  for (int row = 0; row < bench().model.rowCount(); ++row) {
    const QModelIndex index = bench().model.index(row, StageModel::Status);
    const std::string word = index.data().toString().toStdString();
    const bool lit = index.data(Qt::BackgroundRole).isValid();
    if (lit || (word != "identical" && word != "rounding" && word != "input"))
      said.push_back(rows()[row] + " " + word + (lit ? " highlighted" : ""));
  }
  return said;
}

}  // namespace lockstep::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  QApplication::setOrganizationName("lockstep");
  return RUN_ALL_TESTS();
}
