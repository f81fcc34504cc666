#pragma once

#include <QSlider>

#include "core/stage/parameters.hpp"

namespace lockstep::ui {

/// A slider for a bounded number. It is logarithmic if the bounds are a hundredfold apart. The
/// number's own field is the way in by keyboard.
class NumberSlider : public QSlider {
 public:
  explicit NumberSlider(ParameterDeclaration parameter);

  /// Whether a parameter's bounds are near enough for a slider to be of use.
  static bool suits(const ParameterDeclaration& parameter);

  /// The number at the handle, with the digits that the slider can tell apart.
  [[nodiscard]] std::string text() const;
  void showNumber(double number);

 protected:
  void wheelEvent(QWheelEvent* event) override;

 private:
  [[nodiscard]] bool isLogarithmic() const;

  ParameterDeclaration parameter_;
};

}  // namespace lockstep::ui
