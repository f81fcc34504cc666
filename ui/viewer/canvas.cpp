#include "ui/viewer/canvas.hpp"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "ui/viewer/legends.hpp"

namespace lockstep::ui {

Canvas::Canvas() {
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMinimumSize(90, 110);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setCursor(Qt::CrossCursor);
}

void Canvas::setPicture(Picture picture) {
  picture_ = std::move(picture);
  setAccessibleName(picture_.title);
  rastered_.reset();
  update();
}

void Canvas::setShading(const view::Shading& shading) {
  if (std::exchange(shading_, shading) == shading) return;
  shaded_ = false;
  update();
}

void Canvas::setViewport(const Viewport& viewport) {
  if (std::exchange(viewport_, viewport) != viewport) update();
}

void Canvas::setOverlay(std::optional<view::Point> probe, const Mark& mark) {
  probe_ = probe;
  mark_ = mark;
  update();
}

void Canvas::setStale(bool stale) {
  if (std::exchange(stale_, stale) != stale) update();
}

QRectF Canvas::pictureArea() const {
  const int line = fontMetrics().height();
  return rect().adjusted(0, line + 4, 0, -line - 14);
}

double Canvas::aspect() const {
  const bool known = picture_.spacingDown > 0 && picture_.spacingAcross > 0;
  return known ? picture_.spacingDown / picture_.spacingAcross : 1;
}

double Canvas::zoomToFit() const {
  return std::min(pictureArea().width() / static_cast<double>(picture_.plane.width),
                  pictureArea().height() / aspect() / static_cast<double>(picture_.plane.height));
}

Viewport Canvas::actual() const {
  if (viewport_.zoom > 0) return viewport_;
  return {zoomToFit(), QPointF(static_cast<double>(picture_.plane.width),
                               static_cast<double>(picture_.plane.height)) /
                           2};
}

QTransform Canvas::toWidget() const {
  const auto [zoom, centre] = actual();
  return QTransform::fromTranslate(pictureArea().center().x(), pictureArea().center().y())
      .scale(zoom, zoom * aspect())
      .translate(-centre.x(), -centre.y());
}

QPointF Canvas::positionOf(view::Point element) const {
  return toWidget().map(
      QPointF(static_cast<double>(element.x) + 0.5, static_cast<double>(element.y) + 0.5));
}

view::Point Canvas::nearest(QPointF position) const {
  const QPointF at = toWidget().inverted().map(position);
  return {std::clamp<Index>(static_cast<Index>(at.y()), 0, picture_.plane.height - 1),
          std::clamp<Index>(static_cast<Index>(at.x()), 0, picture_.plane.width - 1)};
}

void Canvas::moveTo(Viewport viewport) {
  viewport.centre = {
      std::clamp(viewport.centre.x(), 0.0, static_cast<double>(picture_.plane.width)),
      std::clamp(viewport.centre.y(), 0.0, static_cast<double>(picture_.plane.height))};
  setViewport(viewport);
  Q_EMIT moved();
}

void Canvas::zoomBy(double factor, std::optional<QPointF> anchor) {
  if (!picture_.plane.read) return;
  const Viewport before = actual();
  const QPointF fixed = toWidget().inverted().map(anchor.value_or(pictureArea().center()));
  const double zoom = std::clamp(before.zoom * factor, std::min(1.0, zoomToFit() / 2),
                                 std::max(128.0, zoomToFit()));
  moveTo({zoom, fixed + (before.centre - fixed) * before.zoom / zoom});
}

void Canvas::reveal(view::Point element, bool closely) {
  if (!picture_.plane.read || (!closely && pictureArea().contains(positionOf(element)))) return;
  moveTo({std::max(actual().zoom, closely ? 6.0 : 0.0),
          toWidget().inverted().map(positionOf(element))});
}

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
  if (rastered_ != area || image_.size() != pixels.size()) {
    raster_.width = pixels.width();
    raster_.height = pixels.height();
    resample(picture_.plane, area, raster_);
    rastered_ = area;
    shaded_ = false;
  }
  if (!std::exchange(shaded_, true)) {
    if (image_.size() != pixels.size()) image_ = QImage(pixels.size(), QImage::Format_RGB32);
    shade(raster_, shading_,
          {reinterpret_cast<view::Colour*>(image_.bits()), raster_.values.size()});
    image_.setDevicePixelRatio(ratio);
  }
  painter.drawImage(QPointF(pixels.topLeft()) / ratio, image_);
}

void Canvas::paintOverlay(QPainter& painter) const {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setBrush(Qt::NoBrush);
  for (const QPen& pen : {QPen(Qt::black, 3.5), QPen(QColor(0xffd400), 1.5)}) {
    painter.setPen(pen);
    const double radius = std::max(9.0, actual().zoom * 0.8);
    if (probe_) painter.drawEllipse(positionOf(*probe_), radius, radius);
    if (mark_.kind == Mark::Kind::line)
      painter.drawLine(positionOf(mark_.from), positionOf(mark_.to));
    if (mark_.kind != Mark::Kind::region) continue;
    painter.drawRect(toWidget().mapRect(QRectF(
        static_cast<double>(mark_.columns().from), static_cast<double>(mark_.rows().from),
        static_cast<double>(mark_.columns().size()), static_cast<double>(mark_.rows().size()))));
  }
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), palette().window());
  if (!picture_.plane.read) return;
  const QRectF room = pictureArea();
  painter.drawText(QRectF(0, 0, width(), room.top()), Qt::AlignCenter,
                   fontMetrics().elidedText(picture_.title + (stale_ ? " (out of date)" : ""),
                                            Qt::ElideMiddle, width()));
  paintColourBar(painter, QRectF(room.bottomLeft() + QPointF(0, 4), rect().bottomRight()),
                 shading_);
  painter.setClipRect(room);
  painter.fillRect(room, palette().window().color().darker(115));
  paintPlane(painter);
  if (stale_) painter.fillRect(room, QColor(128, 128, 128, 110));
  paintOverlay(painter);
  paintScaleBar(painter, room, actual().zoom, picture_.spacingAcross);
  if (!hasFocus()) return;
  painter.setPen(QPen(palette().highlight(), 3));
  painter.drawRect(room);
}

void Canvas::wheelEvent(QWheelEvent* event) {
  const double notches = event->angleDelta().y() / 120.0;
  zoomBy(std::pow(1.25, notches), event->position());
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  if (!picture_.plane.read) return;
  Mark::Kind kind = event->button() == Qt::LeftButton ? tool : Mark::Kind::none;
  if (event->modifiers() & Qt::ShiftModifier) kind = Mark::Kind::region;
  if (event->modifiers() & Qt::ControlModifier) kind = Mark::Kind::line;
  drag_ = {event->position(), nearest(event->position()), actual(), kind};
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (!picture_.plane.read) return;
  const QPointF at = event->position();
  if (drag_ && (drag_->moved || (at - drag_->start).manhattanLength() > 3)) {
    drag_->moved = true;
    const QPointF shift = (at - drag_->start) / drag_->viewport.zoom;
    if (drag_->kind == Mark::Kind::none) {
      moveTo({drag_->viewport.zoom,
              drag_->viewport.centre - QPointF(shift.x(), shift.y() / aspect())});
    } else {
      Q_EMIT marked({drag_->kind, drag_->first, nearest(at)});
    }
  }
  const QPointF off = positionOf(nearest(at)) - at;
  const double reach = actual().zoom / 2 + 0.5;
  const bool inside = std::abs(off.x()) <= reach && std::abs(off.y()) <= reach * aspect();
  Q_EMIT hovered(inside ? std::optional(nearest(at)) : std::nullopt);
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> drag = std::exchange(drag_, {});
  if (drag && !drag->moved) Q_EMIT clicked(nearest(event->position()));
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* /*event*/) { moveTo({}); }

void Canvas::leaveEvent(QEvent* /*event*/) { Q_EMIT hovered(std::nullopt); }

void Canvas::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const QPoint step((key == Qt::Key_Right) - (key == Qt::Key_Left),
                    (key == Qt::Key_Down) - (key == Qt::Key_Up));
  if (step.isNull()) return event->ignore();
  Q_EMIT stepped(step * (event->modifiers() & Qt::ControlModifier ? 10 : 1),
                 event->modifiers() & Qt::ShiftModifier);
}

}  // namespace lockstep::ui
