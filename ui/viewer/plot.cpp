#include "ui/viewer/plot.hpp"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "core/report/view/colours.hpp"
#include "ui/strings.hpp"
#include "ui/theme.hpp"
#include "ui/viewer/legends.hpp"

namespace lockstep::ui {

Plot::Plot(const QString& name) {
  setObjectName(name);
  setAccessibleName(name);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(160, 96);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

Index Plot::length() const {
  return chart_.curves.empty() ? 0 : std::ssize(chart_.curves.front().values);
}

void Plot::setChart(Chart chart) {
  const Index before = length();
  chart_ = std::move(chart);
  if (length() != before) {
    shown_ = {0, length()};
    cursor_.reset();
  }
  fitValues();
}

void Plot::fitValues() {
  low_ = HUGE_VAL;
  high_ = -HUGE_VAL;
  hasZero_ = false;
  for (const Chart::Curve& curve : chart_.curves) {
    for (const double value : std::span(curve.values).subspan(shown_.from, shown_.size())) {
      const double height = chart_.logarithmic ? std::log10(value) : value;
      hasZero_ = hasZero_ || (chart_.logarithmic && value == 0);
      if (!std::isfinite(height)) continue;
      low_ = std::min(low_, height);
      high_ = std::max(high_, height);
    }
  }
  if (low_ > high_) low_ = high_ = 0;
  if (chart_.logarithmic) {
    high_ = std::floor(high_) + 1;
    low_ = std::floor(low_) - (hasZero_ ? std::ceil((high_ - low_) / 3) : 0);
  } else {
    const double margin = low_ < high_ ? (high_ - low_) / 20 : std::max(1.0, std::abs(low_));
    low_ -= margin;
    high_ += margin;
  }
  update();
}

QRectF Plot::field() const {
  const int line = fontMetrics().height();
  return rect().adjusted(fontMetrics().horizontalAdvance("-0.000e-00"), line + 8, -8, -line - 6);
}

double Plot::xOf(double sample) const {
  return field().left() + field().width() * (sample + 0.5 - static_cast<double>(shown_.from)) /
                              static_cast<double>(shown_.size());
}

double Plot::yOf(double value) const {
  const double height =
      chart_.logarithmic ? std::max(low_, std::log10(std::max(value, 0.0))) : value;
  return field().bottom() - field().height() * (height - low_) / (high_ - low_);
}

Index Plot::sampleAt(QPointF position) const {
  const double along = (position.x() - field().left()) / field().width();
  return std::clamp(shown_.from + static_cast<Index>(along * static_cast<double>(shown_.size())),
                    shown_.from, shown_.to - 1);
}

QString Plot::nameOf(Index sample) const {
  return chart_.ticks.value(
      sample,
      QString::number(chart_.grid.first + chart_.grid.step * static_cast<double>(sample), 'g', 8));
}

void Plot::paintValueAxis(QPainter& painter) const {
  const QRectF room = field();
  const double line = fontMetrics().height();
  double step = (high_ - low_) * std::min(0.45, 1.1 * line / room.height());
  step = chart_.logarithmic ? std::ceil(step) : roundBelow(2.2 * step);
  const auto tick = [&](double value, const QString& text) {
    painter.setPen(QPen(palette().window(), 1));
    painter.drawLine(QLineF(room.left(), yOf(value), room.right(), yOf(value)));
    painter.setPen(palette().windowText().color());
    painter.drawText(QRectF(0, yOf(value) - line / 2, room.left() - 4, line), Qt::AlignRight, text);
  };
  if (hasZero_) tick(0, "0");
  const double first = std::ceil(low_ / step + (hasZero_ ? 0.9 : 0));
  for (int i = 0; i < 100 && (first + i) * step <= high_; ++i) {
    const double value = chart_.logarithmic ? std::pow(10, (first + i) * step) : (first + i) * step;
    tick(value, QString::number(value + 0.0, 'g', 5));
  }
}

void Plot::paintSampleAxis(QPainter& painter) const {
  const QRectF room = field();
  const double each = room.width() / static_cast<double>(shown_.size());
  const auto step = static_cast<Index>(chart_.ticks.empty() ? roundBelow(std::max(1.0, 160 / each))
                                                            : std::ceil(48 / each));
  const double width = each * static_cast<double>(step);
  for (Index i = (shown_.from + step - 1) / step * step; i < shown_.to; i += step) {
    painter.drawText(
        QRectF(xOf(static_cast<double>(i)) - width / 2, room.bottom() + 3, width, height()),
        Qt::AlignHCenter,
        fontMetrics().elidedText(nameOf(i), Qt::ElideRight, static_cast<int>(width) - 2));
  }
}

/// A column of pixels shows the least and the largest of its samples, so that no spike is lost.
void Plot::paintCurve(QPainter& painter, const Chart::Curve& curve) const {
  const Index group = std::max<Index>(1, shown_.size() / width());
  const bool dots = shown_.size() * 12 < width();
  painter.setRenderHint(QPainter::Antialiasing, dots);
  std::optional<QPointF> last;
  for (Index i = shown_.from; i < shown_.to; i += group) {
    const auto values = std::span(curve.values).subspan(i, std::min(group, shown_.to - i));
    const double x = xOf(static_cast<double>(i));
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
      if (chart_.ticks.empty())
        painter.fillRect(QRectF(x - 1, field().top(), 2, 6), QColor(view::not_finite_colour));
      last.reset();
      continue;
    }
    const auto [least, most] = std::ranges::minmax(values);
    if (last) painter.drawLine(*last, QPointF(x, yOf(values.front())));
    painter.drawLine(QLineF(x, yOf(least), x, yOf(most)));
    last = QPointF(x, yOf(values.back()));
    if (dots) painter.drawEllipse(*last, 5 - painter.pen().widthF(), 5 - painter.pen().widthF());
  }
}

void Plot::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const QRectF room = field();
  painter.fillRect(room, palette().base());
  if (length() == 0) return;
  paintValueAxis(painter);
  paintSampleAxis(painter);
  const auto rule = [&](Index sample, const QPen& pen) {
    if (sample < shown_.from || sample >= shown_.to) return;
    const double x = xOf(static_cast<double>(sample));
    painter.setPen(pen);
    painter.drawLine(QLineF(x, room.top(), x, room.bottom()));
  };
  if (chart_.marked) rule(*chart_.marked, QPen(verdictColor(Verdict::diverged), 2, Qt::DashLine));
  if (cursor_) rule(*cursor_, QPen(palette().placeholderText(), 1));

  double x = room.left();
  const auto write = [&](const QString& text) {
    painter.setPen(palette().windowText().color());
    painter.drawText(QPointF(x, fontMetrics().ascent() + 2), text);
    x += fontMetrics().horizontalAdvance(text) + 16;
  };
  write(chart_.along + (cursor_ ? " " + nameOf(*cursor_) : ""));
  for (const Chart::Curve& curve : chart_.curves) {
    const bool first = &curve == chart_.curves.data();
    const QColor color(first ? 0x2f80d8 : 0xe8890c);
    painter.setPen(QPen(color, first && shown_.size() < width() ? 3 : 1,
                        first ? Qt::SolidLine : Qt::DashLine));
    painter.setBrush(first ? QBrush(color) : Qt::NoBrush);
    paintCurve(painter, curve);
    const double middle = fontMetrics().height() / 2.0 + 2;
    painter.drawLine(QLineF(x, middle, x + 16, middle));
    x += 20;
    write(curve.name + (cursor_ ? " " + QString::number(curve.values[*cursor_], 'g', 7) : ""));
  }
}

void Plot::wheelEvent(QWheelEvent* event) {
  if (length() == 0) return;
  const Index fixed = sampleAt(event->position());
  const double factor = event->angleDelta().y() > 0 ? 0.75 : 1.5;
  const auto scaled = [&](Index gap) {
    return static_cast<Index>(static_cast<double>(gap) * factor) + 1;
  };
  shown_ = {std::max<Index>(0, fixed - scaled(fixed - shown_.from)),
            std::min(length(), fixed + scaled(shown_.to - fixed))};
  fitValues();
}

void Plot::mouseMoveEvent(QMouseEvent* event) {
  if (length() > 0) cursor_ = sampleAt(event->position());
  update();
}

void Plot::mousePressEvent(QMouseEvent* event) {
  if (length() > 0) Q_EMIT picked(sampleAt(event->position()));
}

void Plot::leaveEvent(QEvent* /*event*/) {
  cursor_.reset();
  update();
}

void Plot::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Return && cursor_) return Q_EMIT picked(*cursor_);
  const int step = (event->key() == Qt::Key_Right) - (event->key() == Qt::Key_Left);
  if (step == 0 || length() == 0) return event->ignore();
  cursor_ = std::clamp(cursor_.value_or(-1) + step, shown_.from, shown_.to - 1);
  update();
}

}  // namespace lockstep::ui
