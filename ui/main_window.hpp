#pragma once

#include <QMainWindow>

#include "ui/session.hpp"

class QComboBox;
class QLabel;
class QProgressBar;
class QTreeView;

namespace lockstep::ui {

class StageView;

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  explicit MainWindow(Settings settings);

  [[nodiscard]] Session& session() { return session_; }

 private:
  void buildActions();
  void buildViews();
  void connectSession();

  void openPipeline();
  void saveResult();
  void begin(void (Session::*action)());
  void finish(ExitStatus status, const QString& error);
  void askToTrust(const Names& files);
  void followResults(int latest);
  void selectStage(int row);
  void showCurrentStage();
  void showBanner(Verdict verdict, const QString& text);
  void updateControls();

  Session session_;
  QAction* open_ = nullptr;
  QAction* save_ = nullptr;
  QAction* run_ = nullptr;
  QAction* compare_ = nullptr;
  QAction* cancel_ = nullptr;
  QComboBox* backend_;
  QComboBox* reference_;
  QLabel* notice_;
  QLabel* banner_;
  QTreeView* stages_;
  StageView* view_;
  QProgressBar* progress_;
  void (Session::*lastAction_)() = &Session::compare;
  int followed_ = -1;  ///< The row that was last selected for the user.
};

}  // namespace lockstep::ui
