#pragma once

#include <QHBoxLayout>
#include <QLabel>
#include <QTreeWidget>

#include "core/api/examples.hpp"

namespace lockstep::ui {

class StartPage : public QWidget {
  Q_OBJECT

 public:
  StartPage();

  /// Adds a button for each action.
  void offer(const QList<QAction*>& actions, QAction* doctor);
  /// The same for the row below, which is about CUDA programs. It must be filled first.
  void offerForPrograms(const QList<QAction*>& actions);

  void setExamples(const std::vector<api::PipelineExample>& examples);
  void setRecent(const QStringList& files);
  void setHealth(const std::string& line);

 Q_SIGNALS:
  void exampleChosen(const std::string& name);
  void fileChosen(const std::string& file);

 private:
  QTreeWidget* examples_ = new QTreeWidget;
  QTreeWidget* recent_ = new QTreeWidget;
  QLabel* health_;
  QHBoxLayout* buttons_;
  QHBoxLayout* programs_;
  QHBoxLayout* footer_;
};

}  // namespace lockstep::ui
