#pragma once

#include <QProgressBar>

#include "ui/commands/workbench.hpp"
#include "ui/work/background.hpp"

namespace lockstep::ui {

/// Shows the background's work in the status bar, and asks before the window closes on it.
class BackgroundStatus : public QObject {
 public:
  BackgroundStatus(Workbench& bench, Background& background);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void refresh();
  void showDetail(const std::string& detail);
  void askToClose();

  Workbench& bench_;
  Background& background_;
  QWidget* row_ = new QWidget;
  QLabel* activity_ = plainLabel("background");
  QProgressBar* progress_ = new QProgressBar;
  bool closeDue_ = false;
};

}  // namespace lockstep::ui
