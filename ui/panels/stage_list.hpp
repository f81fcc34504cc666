#pragma once

#include <QTreeView>

#include "ui/work/stage_model.hpp"

namespace lockstep::ui {

/// The list of inputs and stages. It keeps one row selected, by name, through all changes to the
/// model.
class StageList : public QTreeView {
  Q_OBJECT

 public:
  explicit StageList(StageModel& model);

  void select(const std::string& name);
  [[nodiscard]] const std::string& selected() const { return selected_; }

 Q_SIGNALS:
  void chosen(const std::string& name);

 protected:
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void showColumns();

  StageModel& model_;
  std::string selected_;
  int row_ = -1;
};

}  // namespace lockstep::ui
