// This file paints a canvas.

#include <QPainter>

#include "core/report/view/overlay.hpp"
#include "ui/viewer/canvas.hpp"
#include "ui/viewer/legends.hpp"

namespace lockstep::ui {
namespace {

constexpr QRgb groundColour = 0x202020;
constexpr QRgb markColour = 0xffd400;

}  // namespace

void Canvas::paintPlane(QPainter& painter) {
  const QRectF whole(0, 0, static_cast<double>(picture_.plane.width),
                     static_cast<double>(picture_.plane.height));
  // An exported figure has a higher pixel ratio than the screen.
  const double ratio = painter.deviceTransform().m11();
  const QTransform toDevice = toWidget() * QTransform::fromScale(ratio, ratio);
  const QRectF visible =
      toDevice.mapRect(whole) & QTransform::fromScale(ratio, ratio).mapRect(pictureArea());
  const QRect pixels = visible.toAlignedRect();
  if (pixels.isEmpty()) return;
  const QRectF seen = toDevice.inverted().mapRect(QRectF(pixels));
  const view::Area area{seen.left(), seen.top(), seen.width(), seen.height()};
  if (rastered_ != area || pixels_ != pixels.size()) {
    std::vector<view::Plane> planes;
    planes.reserve(picture_.channels.size() + 2);
    for (const auto& [plane, colour] : picture_.channels) planes.push_back(plane);
    if (planes.empty()) planes.push_back(picture_.plane);
    if (picture_.labels) planes.push_back(*picture_.labels);
    rasters_.resize(planes.size());
    for (std::size_t i = 0; i < planes.size(); ++i) {
      rasters_[i].width = pixels.width();
      rasters_[i].height = pixels.height();
      resample(planes[i], area, rasters_[i]);
    }
    rastered_ = area;
    pixels_ = pixels.size();
    shaded_ = false;
  }
  if (!std::exchange(shaded_, true)) shadePlane();
  image_.setDevicePixelRatio(ratio);
  painter.drawImage(QPointF(pixels.topLeft()) / ratio, image_);
}

void Canvas::shadePlane() {
  if (image_.size() != pixels_) image_ = QImage(pixels_, QImage::Format_RGB32);
  const std::span colours(reinterpret_cast<view::Colour*>(image_.bits()),
                          rasters_[0].values.size());
  picture_.channels.empty() ? shade(rasters_[0], shading_, colours) : image_.fill(Qt::black);
  for (std::size_t i = 0; i < std::min(picture_.channels.size(), channelShadings_.size()); ++i)
    add_channel(rasters_[i], channelShadings_[i], picture_.channels[i].second, colours);
  if (picture_.labels) draw_labels(rasters_.back(), overlay_.pickedLabel, colours);
}

void Canvas::paintRegion(QPainter& painter) const {
  const QRectF region = regionInWidget();
  for (const QPointF corner :
       {region.topLeft(), region.topRight(), region.bottomLeft(), region.bottomRight()}) {
    painter.fillRect(QRectF(corner - QPointF(4, 4), QSizeF(8, 8)), Qt::black);
    painter.fillRect(QRectF(corner - QPointF(3, 3), QSizeF(6, 6)), QColor(markColour));
  }
  const auto place = [this](Index y, Index x) {
    return QString("%1 %2, %3 %4")
        .arg(picture_.axes[0], QString::number(y), picture_.axes[1], QString::number(x));
  };
  const Range rows = overlay_.mark.rows();
  const Range columns = overlay_.mark.columns();
  const QPointF half(0, fontMetrics().height() / 2.0 + 6);
  paintTag(painter, pictureArea(), region.topLeft() - half, place(rows.from, columns.from));
  paintTag(painter, pictureArea(), region.bottomRight() + half, place(rows.to - 1, columns.to - 1));
}

void Canvas::paintDirections(QPainter& painter) const {
  const QRectF seen =
      pictureArea() & toWidget().mapRect(QRectF(0, 0, static_cast<double>(picture_.plane.width),
                                                static_cast<double>(picture_.plane.height)));
  const QPointF middle = seen.center();
  const std::array<QLineF, 2> ways{QLineF(middle.x(), seen.top(), middle.x(), seen.bottom()),
                                   QLineF(seen.left(), middle.y(), seen.right(), middle.y())};
  for (const int axis : {0, 1}) {
    if (picture_.directions[axis].isEmpty()) continue;
    paintTag(painter, pictureArea(), ways[axis].p1(), picture_.directions[axis].left(1));
    paintTag(painter, pictureArea(), ways[axis].p2(), picture_.directions[axis].right(1));
  }
}

void Canvas::paintOverlay(QPainter& painter) const {
  const auto& [probe, crossHairs, mark, axis, picked] = overlay_;
  const double radius = std::max(9.0, actual().zoom * 0.8);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setBrush(Qt::NoBrush);
  painter.setPen(QPen(QColor(255, 212, 0, 170), 1));
  for (const QPointF way : {QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)}) {
    if (probe && crossHairs)
      painter.drawLine(positionOf(*probe) + radius * way,
                       positionOf(*probe) + (width() + height()) * way);
  }
  for (const QPen& pen : {QPen(Qt::black, 3.5), QPen(QColor(markColour), 1.5)}) {
    painter.setPen(pen);
    if (probe && !crossHairs) painter.drawEllipse(positionOf(*probe), radius, radius);
    if (mark.kind == Mark::Kind::line) painter.drawLine(positionOf(mark.from), positionOf(mark.to));
    if (mark.kind == Mark::Kind::region) painter.drawRect(regionInWidget());
  }
  if (axis) {
    const QLineF line = axisInWidget(*axis);
    painter.setPen(QPen(QColor(0x30c8ff), 1.5, Qt::DashLine));
    painter.drawLine(line);
    paintTag(painter, pictureArea(), line.p1(), QString("axis %1").arg(axis->column, 0, 'f', 2));
  }
  if (mark.kind == Mark::Kind::region) paintRegion(painter);
  paintDirections(painter);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), QColor(groundColour));
  painter.setPen(QColor(0xdcdcdc));
  if (!picture_.plane.read)
    return painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap, picture_.title);
  const QRectF room = pictureArea();
  painter.drawText(QRectF(0, 0, width(), room.top()), Qt::AlignCenter,
                   fontMetrics().elidedText(picture_.title + (stale_ ? " (out of date)" : ""),
                                            Qt::ElideMiddle, width()));
  const QRectF legend(room.bottomLeft() + QPointF(4, 2), rect().bottomRight() - QPoint(4, 0));
  if (picture_.channels.empty()) paintColourBar(painter, legend, shading_);
  for (std::size_t i = 0; i < std::min(picture_.channels.size(), channelShadings_.size()); ++i) {
    const double each = legend.width() / static_cast<double>(picture_.channels.size());
    const QRectF own(legend.left() + each * static_cast<double>(i), legend.top(), each - 12,
                     legend.height());
    paintColourBar(painter, own, channelShadings_[i], picture_.channels[i].second);
  }
  painter.setClipRect(room);
  paintPlane(painter);
  if (stale_) painter.fillRect(room, QColor(128, 128, 128, 110));
  paintOverlay(painter);
  paintScaleBar(painter, room, actual().zoom, picture_.spacingAcross);
  if (!hasFocus()) return;
  painter.setPen(QPen(palette().highlight(), 3));
  painter.drawRect(room);
}

}  // namespace lockstep::ui
