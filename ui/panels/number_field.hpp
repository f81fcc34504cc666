#pragma once

#include <QAbstractSpinBox>
#include <functional>

#include "core/stage/parameters.hpp"

namespace lockstep::ui {

/// A spin box that accepts any text, such as "@center" or nothing, and steps from the number that
/// the text stands for.
class NumberField : public QAbstractSpinBox {
 public:
  explicit NumberField(ParameterDeclaration parameter);

  using QAbstractSpinBox::lineEdit;
  void stepBy(int steps) override;

  std::function<std::optional<double>()> current;
  std::function<void(const std::string&)> onStep;

 protected:
  [[nodiscard]] StepEnabled stepEnabled() const override { return StepUpEnabled | StepDownEnabled; }
  void wheelEvent(QWheelEvent* event) override;

 private:
  ParameterDeclaration parameter_;
};

}  // namespace lockstep::ui
