#include "ui/panels/number_field.hpp"

#include <QLineEdit>
#include <QWheelEvent>
#include <cmath>

#include <fmt/format.h>

#include "ui/strings.hpp"

namespace lockstep::ui {

NumberField::NumberField(ParameterDeclaration parameter) : parameter_(std::move(parameter)) {
  setFocusPolicy(Qt::StrongFocus);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  lineEdit()->setPlaceholderText(qt(parameter_.automatic));
}

void NumberField::stepBy(int steps) {
  const double from = parse_number(text().trimmed().toStdString()).value_or(current().value_or(0));
  double step = parameter_.type == ParameterType::odd_integer ? 2 : 1;
  if (parameter_.type == ParameterType::real) {
    step = from == 0 ? 0.01 : std::pow(10, std::floor(std::log10(std::abs(from))) - 1);
    if (parameter_.unit.ends_with("column")) step = 0.25;
  }
  double next = (std::round(from / step) + steps) * step;
  if (parameter_.type == ParameterType::odd_integer) next = 2 * (std::floor(from / 2) + steps) + 1;
  const std::string stepped =
      fmt::format("{:.12g}", std::clamp(next, parameter_.least, parameter_.most));
  lineEdit()->setText(qt(stepped));
  onStep(stepped);
}

/// Scrolling the form must not change the fields that pass under the pointer.
void NumberField::wheelEvent(QWheelEvent* event) {
  hasFocus() ? QAbstractSpinBox::wheelEvent(event) : event->ignore();
}

}  // namespace lockstep::ui
