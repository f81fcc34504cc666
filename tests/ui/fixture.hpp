#pragma once

#include <QAbstractItemModelTester>
#include <QDialog>
#include <QTest>

#include "tests/support/program.hpp"
#include "ui/main_window.hpp"

namespace lockstep::test {

using testing::ElementsAre;
using testing::HasSubstr;
using ui::StageModel;

inline const std::string demo_defect = "data/pipelines/demo-defect.toml";

QRgb colour_at(ui::Canvas& canvas, view::Point element);
void drag(ui::Canvas& canvas, view::Point from, view::Point to, Qt::KeyboardModifier key = {});

/// Drives the real widgets by keys and clicks, as a user with no settings yet.
class Window : public testing::Test {
 protected:
  Window();

  void start(ui::Settings settings);

  /// On a small scan.
  void open(const std::string& backend, const std::string& pipeline = ct_parallel);

  /// Each of these waits for the work that it causes.
  void settle();
  void keys(const QKeySequence& sequence);
  void press(const char* action);
  void click(const QString& button);
  void type(const QString& field, const std::string& text);
  void choose(const QString& list, const std::string& item);
  void select(const std::string& row);
  void drop(const Names& files);
  void add_stage(const std::string& search);
  void answer(const std::string& file);
  void accept_dialog();
  /// Names the file in the dialog of an export, and waits until that is written.
  void export_as(const std::string& file);
  void finish_writing();
  void click_in_message(int standard_button);

  /// Writes 90 views of 6 rows of 96 columns, a flat and a dark as TIFF files. Returns the folder.
  std::string write_scan_folder(const std::string& name);

  /// The one that shows.
  template <class T>
  T& find(const QString& name = {}) {
    T* found = shown<T>(name);
    if (!found) throw std::runtime_error("nothing shows that is called " + name.toStdString());
    return *found;
  }

  template <class T>
  T* shown(const QString& name = {}) {
    for (T* widget : window_->findChildren<T*>(name)) {
      if (widget->isVisible()) return widget;
    }
    return nullptr;
  }

  ui::Workbench& bench() { return window_->bench(); }
  ui::Viewer& viewer() { return *bench().view->viewer; }
  std::vector<ui::Canvas*> canvases();

  /// Empty unless it shows.
  std::string label(const char* name);
  std::string status(const std::string& row);
  Names rows() { return names_of(bench().model.rows()); }

  /// "ID VERDICT" for each stage that does not agree or is highlighted.
  Names flagged();

  Folder folder_;
  Folder home_;
  std::unique_ptr<ui::MainWindow> window_;
  std::unique_ptr<QAbstractItemModelTester> tester_;
};

}  // namespace lockstep::test
