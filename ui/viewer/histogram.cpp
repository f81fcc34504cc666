#include "ui/viewer/histogram.hpp"

#include <QHBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "core/base/text.hpp"
#include "ui/strings.hpp"

namespace lockstep::ui {

Histogram::Histogram() {
  setAccessibleName("Histogram");
  setToolTip("Drag an end of the window to change the contrast, or its middle to change the level");
  setMinimumHeight(38);
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins({});
  row->addWidget(low_);
  row->addStretch();
  row->addSpacing(60);
  row->addWidget(high_);
  low_->setObjectName("low");
  low_->setAccessibleName("Value of the lowest colour");
  high_->setObjectName("high");
  high_->setAccessibleName("Value of the highest colour");
  for (QLineEdit* end : {low_, high_}) {
    end->setFixedWidth(fontMetrics().horizontalAdvance("-0.0000000") + 12);
    connect(end, &QLineEdit::editingFinished, this, [=, this] {
      if (!end->isModified()) return;
      view::Levels levels = shading_.levels;
      (end == low_ ? levels.low : levels.high) =
          parse_number(end->text().trimmed().toStdString()).value_or(NAN);
      offer(levels);
    });
  }
}

void Histogram::offer(view::Levels levels) {
  const bool usable = std::isfinite(levels.high - levels.low) && levels.low < levels.high &&
                      (levels.low > 0 || !shading_.logarithmic);
  usable ? Q_EMIT adjusted(levels) : setShading(shading_);
}

void Histogram::setSample(std::vector<double> values) {
  sample_ = std::move(values);
  update();
}

void Histogram::setShading(const view::Shading& shading) {
  shading_ = shading;
  low_->setText(brief(shading.levels.low));
  high_->setText(brief(shading.levels.high));
  update();
}

/// Fits the axis to the data and the window, leaving out outliers that would shrink the window to
/// nothing.
void Histogram::rescale() {
  double least = 0;
  double most = 1;
  for (const double value : sample_) {
    const double fraction = shading_.fraction(value);
    if (!std::isfinite(fraction)) continue;
    least = std::min(least, fraction);
    most = std::max(most, fraction);
  }
  axis_ = shading_;
  axis_.levels = {shading_.value(std::max(least, -2.0) - 0.1),
                  shading_.value(std::min(most, 3.0) + 0.1)};
}

QRectF Histogram::chart() const {
  return rect().adjusted(low_->width() + 4, 1, -high_->width() - 4, -1);
}

double Histogram::fractionAt(QPointF position) const {
  return (position.x() - chart().left()) / chart().width();
}

void Histogram::paintEvent(QPaintEvent* /*event*/) {
  if (!grip_) rescale();
  const QRectF room = chart();
  std::vector<int> counts(std::max(1, static_cast<int>(room.width() / 2)));
  const auto bins = static_cast<double>(counts.size());
  for (const double value : sample_) {
    const double bin = axis_.fraction(value) * bins;
    if (bin >= 0 && bin < bins) ++counts[static_cast<std::size_t>(bin)];
  }
  QPainter painter(this);
  painter.fillRect(room, palette().base());
  const double tallest = std::log1p(std::max(1, std::ranges::max(counts)));
  for (int bin = 0; bin < std::ssize(counts); ++bin) {
    const double height = room.height() * std::log1p(counts[bin]) / tallest;
    painter.fillRect(QRectF(room.left() + 2.0 * bin, room.bottom() - height, 2, height),
                     palette().placeholderText());
  }
  const auto place = [&](double value) {
    return room.left() + room.width() * std::clamp(axis_.fraction(value), 0.0, 1.0);
  };
  const QRectF window(QPointF(place(shading_.levels.low), room.top()),
                      QPointF(place(shading_.levels.high), room.bottom()));
  QColor tint = palette().highlight().color();
  painter.setPen(QPen(tint, 3));
  painter.drawLine(window.topLeft(), window.bottomLeft());
  painter.drawLine(window.topRight(), window.bottomRight());
  tint.setAlpha(50);
  painter.fillRect(window, tint);
}

void Histogram::mousePressEvent(QMouseEvent* event) {
  Grip grip{fractionAt(event->position()), axis_.fraction(shading_.levels.low),
            axis_.fraction(shading_.levels.high)};
  const double reach = std::min(8 / chart().width(), (grip.high - grip.low) / 3);
  grip.movesLow = grip.start < grip.high - reach;
  grip.movesHigh = grip.start > grip.low + reach;
  grip_ = grip;
}

void Histogram::mouseMoveEvent(QMouseEvent* event) {
  if (!grip_) return;
  const double shift = fractionAt(event->position()) - grip_->start;
  offer({grip_->movesLow ? axis_.value(grip_->low + shift) : shading_.levels.low,
         grip_->movesHigh ? axis_.value(grip_->high + shift) : shading_.levels.high});
}

void Histogram::mouseReleaseEvent(QMouseEvent* /*event*/) {
  grip_.reset();
  update();
}

}  // namespace lockstep::ui
