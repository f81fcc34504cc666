#include "ui/plane_canvas.hpp"

#include <QPainter>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace lockstep::ui {
namespace {

QString label(double value) { return QString::number(value + 0.0, 'g', 4); }  // -0 + 0 is 0.

void paintMarker(QPainter& painter, QPointF center) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(Qt::black, 4));
  painter.drawEllipse(center, 11, 11);
  painter.setPen(QPen(QColor(255, 200, 0), 2));
  painter.drawEllipse(center, 11, 11);
  painter.restore();
}

}  // namespace

PlaneCanvas::PlaneCanvas(QWidget* parent) : QWidget(parent) {
  setMinimumSize(160, 200);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void PlaneCanvas::setTitle(const QString& title) {
  setAccessibleName(title);
  update();
}

void PlaneCanvas::setContent(Content content) {
  content_ = std::move(content);
  update();
}

void PlaneCanvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const double line = fontMetrics().height();
  const QRectF area = QRectF(rect()).adjusted(2, 1.5 * line, -2, -2.5 * line);
  const Plane& plane = content_.plane;
  QRectF filled = area;
  if (plane.values.size() <= 1) {
    painter.fillRect(area, palette().base());
    painter.drawText(
        area, Qt::AlignCenter,
        plane.values.empty() ? tr("no result") : QString::number(plane.values[0], 'g', 9));
  } else if (plane.height == 1) {
    filled = paintCurve(painter, area);
  } else {
    filled = paintImage(painter, area);
    paintColorBar(painter, {area.left(), filled.bottom() + line / 2, area.width(), 2 * line});
  }
  QFont bold = font();
  bold.setBold(true);
  painter.setFont(bold);
  painter.drawText(
      QRectF(area.left(), filled.top() - 1.5 * line, area.width(), 1.5 * line), Qt::AlignCenter,
      QFontMetrics(bold).elidedText(accessibleName(), Qt::ElideRight, qRound(area.width())));
}

QRectF PlaneCanvas::paintImage(QPainter& painter, const QRectF& area) const {
  const Plane& plane = content_.plane;
  const double zoom = std::min(area.width() / plane.width, area.height() / plane.height);
  QRectF target(0, 0, zoom * plane.width, std::max(1.0, zoom * plane.height));
  target.moveCenter(area.center());
  const auto step = static_cast<int>(std::ceil(1 / (zoom * devicePixelRatioF())));
  painter.drawImage(target, ui::render(plane, content_.contrast, content_.map, step));
  painter.save();
  painter.setPen(palette().mid().color());
  painter.drawRect(target.adjusted(-1, -1, 0, 0));
  painter.restore();
  if (content_.marker)
    paintMarker(painter, target.topLeft() + zoom * (*content_.marker + QPointF(0.5, 0.5)));
  return target;
}

QRectF PlaneCanvas::paintCurve(QPainter& painter, const QRectF& area) const {
  const std::vector<double>& values = content_.plane.values;
  const double line = fontMetrics().height();
  QRectF frame(0, 0, area.width(), std::min(area.height(), area.width()));
  frame.moveCenter(area.center());
  const QRectF plot = frame.adjusted(6, 1.4 * line, -6, -1.4 * line);
  const Contrast range = content_.contrast;
  const auto last = static_cast<double>(values.size() - 1);
  const auto pointAt = [&](std::size_t i) {
    const double t =
        range.high > range.low ? (values[i] - range.low) / (range.high - range.low) : 0.5;
    return QPointF(
        plot.left() + plot.width() * static_cast<double>(i) / last,
        plot.bottom() - plot.height() * (std::isfinite(t) ? std::clamp(t, 0.0, 1.0) : 1));
  };
  QPolygonF curve;
  for (std::size_t i = 0; i < values.size(); ++i) curve << pointAt(i);

  painter.fillRect(frame, palette().base());
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(palette().highlight(), 1));
  painter.drawPolyline(curve);
  painter.restore();
  const QRectF inside = frame.adjusted(4, 2, -4, -2);
  painter.drawText(inside, Qt::AlignLeft | Qt::AlignTop, label(range.high));
  painter.drawText(inside, Qt::AlignLeft | Qt::AlignBottom, label(range.low));
  const QRectF below(frame.left(), frame.bottom() + 2, frame.width(), line);
  painter.drawText(below, Qt::AlignLeft, label(content_.grid.first));
  painter.drawText(below, Qt::AlignRight, label(content_.grid.first + content_.grid.step * last));
  if (content_.marker) paintMarker(painter, pointAt(content_.marker->x()));
  return frame;
}

void PlaneCanvas::paintColorBar(QPainter& painter, const QRectF& area) const {
  Plane ramp{256, 1, std::vector<double>(256)};
  std::iota(ramp.values.begin(), ramp.values.end(), 0);
  painter.drawImage(QRectF(area.topLeft(), QSizeF(area.width(), area.height() / 4)),
                    ui::render(ramp, {0, 255}, content_.map));
  const QRectF labels = area.adjusted(0, area.height() / 3, 0, 0);
  painter.drawText(labels, Qt::AlignLeft, label(content_.contrast.low));
  painter.drawText(labels, Qt::AlignRight, label(content_.contrast.high));
}

}  // namespace lockstep::ui
