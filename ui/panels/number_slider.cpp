#include "ui/panels/number_slider.hpp"

#include <QWheelEvent>
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace lockstep::ui {

NumberSlider::NumberSlider(ParameterDeclaration parameter)
    : QSlider(Qt::Horizontal), parameter_(std::move(parameter)) {
  setRange(0, 1000);
  setPageStep(100);
  setFocusPolicy(Qt::NoFocus);
}

bool NumberSlider::suits(const ParameterDeclaration& parameter) {
  return parameter.least > 0 ? parameter.most / parameter.least <= 1e5 && parameter.most <= 1e4
                             : parameter.most - parameter.least <= 1e3;
}

bool NumberSlider::isLogarithmic() const {
  return parameter_.least > 0 && parameter_.most >= 100 * parameter_.least;
}

std::string NumberSlider::text() const {
  const double fraction = static_cast<double>(value()) / maximum();
  const double least = parameter_.least;
  const double number = isLogarithmic() ? least * std::pow(parameter_.most / least, fraction)
                                        : std::lerp(least, parameter_.most, fraction);
  const double step = parameter_.type == ParameterType::real && number != 0
                          ? std::pow(10, std::floor(std::log10(std::abs(number))) - 2)
                          : 1;
  double rounded = std::round(number / step) * step;
  if (parameter_.type == ParameterType::odd_integer) rounded = 2 * std::floor(number / 2) + 1;
  return fmt::format("{:.6g}", std::clamp(rounded, least, parameter_.most));
}

void NumberSlider::showNumber(double number) {
  if (isSliderDown()) return;
  const double least = parameter_.least;
  number = std::clamp(number, least, parameter_.most);
  const double fraction = isLogarithmic()
                              ? std::log(number / least) / std::log(parameter_.most / least)
                              : (number - least) / (parameter_.most - least);
  const QSignalBlocker quiet(this);
  setValue(qRound(fraction * maximum()));
}

/// Scrolling the form must not change the numbers that pass under the pointer.
void NumberSlider::wheelEvent(QWheelEvent* event) { event->ignore(); }

}  // namespace lockstep::ui
