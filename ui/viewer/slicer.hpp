#pragma once

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QSlider>

#include "core/base/text.hpp"
#include "core/report/view/plane.hpp"

namespace lockstep::ui {

/// Chooses which plane of an array is shown, with a slider for each other axis.
class Slicer : public QWidget {
  Q_OBJECT

 public:
  Slicer();

  /// `labels` name the indices of the first axis.
  void show(const ArraySpec& spec, const view::PlaneCut& cut, const Names& labels, bool allAxes);

  /// Moves the slider that was last used.
  void step(int count);

 Q_SIGNALS:
  void slid(int axis, Index index);
  void turned(int down, int across);

 private:
  struct Row {
    QLabel* name;
    QSlider* slider;
    QLabel* value;
  };

  void addRow();

  QGridLayout* grid_ = new QGridLayout;
  QComboBox* planes_ = new QComboBox;
  std::vector<Row> rows_;
  QSlider* active_ = nullptr;
};

}  // namespace lockstep::ui
