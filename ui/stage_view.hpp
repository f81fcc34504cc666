#pragma once

#include <QWidget>

#include "ui/stage_model.hpp"

class QComboBox;
class QLabel;
class QPlainTextEdit;
class QSlider;

namespace lockstep::ui {

class PlaneCanvas;

/// One stage's outcome: the verdict in words, and reference, result and difference side by side.
class StageView : public QWidget {
  Q_OBJECT

 public:
  explicit StageView(QWidget* parent = nullptr);

  /// Opens on the output and the slice of the worst element, if the stage diverged.
  void showStage(StageEntry stage);

  /// The output that is shown, as the tested backend gave it; null if there is none.
  [[nodiscard]] const Array* result() const;

 private:
  [[nodiscard]] const Array* reference() const;
  [[nodiscard]] const Array* either() const { return result() ? result() : reference(); }
  [[nodiscard]] const WorstElement* worstElement() const;
  [[nodiscard]] QString description() const;
  void chooseOutput();
  void chooseAxis();
  void showSlice();

  StageEntry stage_;
  QLabel* heading_;
  QLabel* details_;
  QComboBox* output_;
  QComboBox* axis_;
  QSlider* slider_;
  QLabel* position_;
  QWidget* sliceControls_;
  QPlainTextEdit* printed_;
  PlaneCanvas* referenceCanvas_;
  PlaneCanvas* resultCanvas_;
  PlaneCanvas* differenceCanvas_;
};

}  // namespace lockstep::ui
