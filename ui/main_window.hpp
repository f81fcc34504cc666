#pragma once

#include <QDockWidget>
#include <QStackedWidget>

#include "ui/commands/opening.hpp"

namespace lockstep::ui {

/// Lays out the workbench's parts, and remembers how the user left them.
class MainWindow : public QMainWindow {
 public:
  explicit MainWindow(Settings settings);
  ~MainWindow() override;

  [[nodiscard]] Workbench& bench() { return *bench_; }

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QDockWidget* addDock(const QString& title, QWidget* content, Qt::DockWidgetArea area);
  void addViewMenu(QMenu& menu);
  void addTools();
  void addStatus();
  void arrange();
  void showPage();

  std::unique_ptr<Workbench> bench_;
  std::unique_ptr<Opening> opening_;
  QStackedWidget* pages_ = new QStackedWidget;
  QDockWidget* stages_ = nullptr;
  QDockWidget* form_ = nullptr;
  QDockWidget* results_ = nullptr;
  QByteArray layout_;  ///< While the start page shows, how the docks were.
  bool showsStored_ = false;
  bool mayClose_ = false;
};

}  // namespace lockstep::ui
