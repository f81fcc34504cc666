#include "ui/viewer/legends.hpp"

#include <cmath>

#include "ui/strings.hpp"

namespace lockstep::ui {

double roundBelow(double value) {
  const double power = std::pow(10, std::floor(std::log10(value)));
  return power * (value >= 5 * power ? 5 : value >= 2 * power ? 2 : 1);
}

void paintColourBar(QPainter& painter, const QRectF& room, const view::Shading& shading,
                    std::optional<view::Colour> channel) {
  QImage colours(256, 1, QImage::Format_RGB32);
  for (int i = 0; i < colours.width(); ++i)
    colours.setPixel(i, 0, colour_at(shading.map, i / 255.0));
  const QRectF bar(room.topLeft(), QSizeF(room.width(), 7));
  QLinearGradient ramp(bar.topLeft(), bar.topRight());
  ramp.setStops({{0, Qt::black}, {1, QColor(channel.value_or(0))}});
  channel ? painter.fillRect(bar, ramp) : painter.drawImage(bar, colours);
  const QRectF labels = room.adjusted(0, bar.height() + 1, 0, 0);
  painter.drawText(labels, Qt::AlignLeft, brief(shading.levels.low));
  painter.drawText(labels, Qt::AlignRight, brief(shading.levels.high));
  if (room.width() > 3 * painter.fontMetrics().horizontalAdvance("-0.000e-00 "))
    painter.drawText(labels, Qt::AlignHCenter, brief(shading.value(0.5)));
}

void paintTag(QPainter& painter, const QRectF& room, QPointF middle, const QString& text) {
  QRectF plate(QPointF(), painter.fontMetrics().size(0, text) + QSize(8, 0));
  plate.moveCenter(middle);
  plate.moveTo(std::max(room.left(), std::min(plate.left(), room.right() - plate.width())),
               std::max(room.top(), std::min(plate.top(), room.bottom() - plate.height())));
  painter.fillRect(plate, QColor(0, 0, 0, 170));
  painter.setPen(Qt::white);
  painter.drawText(plate, Qt::AlignCenter, text);
}

void paintScaleBar(QPainter& painter, const QRectF& room, double zoom, double millimetres) {
  const double each = millimetres > 0 ? millimetres : 1;
  double length = roundBelow(room.width() / 5 / zoom * each);
  if (millimetres == 0) length = std::max(1.0, length);
  QString text = brief(length) + (millimetres > 0 ? " mm" : " px");
  if (length < 1) text = length < 1e-3 ? brief(length * 1e6) + " nm" : brief(length * 1e3) + " µm";
  const double points = length / each * zoom;
  const QFontMetrics metrics = painter.fontMetrics();
  const QRectF plate(room.left() + 4, room.bottom() - metrics.height() - 14,
                     std::max<double>(points, metrics.horizontalAdvance(text)) + 8,
                     metrics.height() + 10);
  painter.fillRect(plate, QColor(0, 0, 0, 150));
  painter.fillRect(QRectF(plate.center().x() - points / 2, plate.bottom() - 7, points, 3),
                   Qt::white);
  painter.setPen(Qt::white);
  painter.drawText(plate, Qt::AlignHCenter | Qt::AlignTop, text);
}

QImage thumbnail(const view::Plane& plane, Range rows, Range columns, const view::Shading& shading,
                 int size) {
  const view::Area area{static_cast<double>(columns.from), static_cast<double>(rows.from),
                        static_cast<double>(columns.size()), static_cast<double>(rows.size())};
  const double scale = size / std::max(area.width, area.height);
  view::Raster raster{std::max(size / 4, static_cast<int>(area.width * scale)),
                      std::max(size / 4, static_cast<int>(area.height * scale))};
  resample(plane, area, raster);
  QImage image(raster.width, raster.height, QImage::Format_RGB32);
  shade(raster, shading, {reinterpret_cast<view::Colour*>(image.bits()), raster.values.size()});
  return image;
}

}  // namespace lockstep::ui
