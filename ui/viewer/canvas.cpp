// This file has a canvas's geometry. canvas_drawing.cpp paints it, and canvas_input.cpp moves it.

#include "ui/viewer/canvas.hpp"

#include <cmath>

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

void Canvas::setShading(const view::Shading& shading, const std::vector<view::Shading>& channels) {
  if (shading_ == shading && channelShadings_ == channels) return;
  shading_ = shading;
  channelShadings_ = channels;
  shaded_ = false;
  update();
}

void Canvas::setViewport(const Viewport& viewport) {
  if (std::exchange(viewport_, viewport) != viewport) update();
}

void Canvas::setOverlay(const Overlay& overlay) {
  if (std::exchange(overlay_, overlay).pickedLabel != overlay.pickedLabel) shaded_ = false;
  update();
}

void Canvas::setStale(bool stale) {
  if (std::exchange(stale_, stale) != stale) update();
}

QRectF Canvas::pictureArea() const {
  const int line = fontMetrics().height();
  return rect().adjusted(0, line + 2, 0, -line - 11);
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
  return {sharedFit ? sharedFit() : zoomToFit(),
          QPointF(static_cast<double>(picture_.plane.width),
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

QRectF Canvas::regionInWidget() const {
  const Range rows = overlay_.mark.rows();
  const Range columns = overlay_.mark.columns();
  return toWidget().mapRect(
      QRectF(static_cast<double>(columns.from), static_cast<double>(rows.from),
             static_cast<double>(columns.size()), static_cast<double>(rows.size())));
}

QLineF Canvas::axisInWidget(const RotationAxis& axis) const {
  const auto height = static_cast<double>(picture_.plane.height);
  const double lean = axis.slope * height / 2;
  return toWidget().map(QLineF(axis.column + 0.5 - lean, 0, axis.column + 0.5 + lean, height));
}

}  // namespace lockstep::ui
