// This file turns the mouse and the keys into a canvas's moves and marks.

#include <QMouseEvent>
#include <cmath>

#include "ui/viewer/canvas.hpp"

namespace lockstep::ui {
namespace {

constexpr Qt::Edges allEdges = Qt::TopEdge | Qt::BottomEdge | Qt::LeftEdge | Qt::RightEdge;

Qt::CursorShape cursorFor(Qt::Edges edges) {
  if (!edges) return Qt::CrossCursor;
  if (edges == allEdges) return Qt::SizeAllCursor;
  if (!edges.testAnyFlags(Qt::TopEdge | Qt::BottomEdge)) return Qt::SizeHorCursor;
  if (!edges.testAnyFlags(Qt::LeftEdge | Qt::RightEdge)) return Qt::SizeVerCursor;
  return edges.testFlag(Qt::TopEdge) == edges.testFlag(Qt::LeftEdge) ? Qt::SizeFDiagCursor
                                                                     : Qt::SizeBDiagCursor;
}

}  // namespace

void Canvas::wheelEvent(QWheelEvent* event) {
  const double notches = event->angleDelta().y() / 120.0;
  zoomBy(std::pow(1.25, notches), event->position());
}

Canvas::Hold Canvas::holdAt(QPointF position) const {
  constexpr double reach = 6;
  const QRectF region = regionInWidget();
  if (overlay_.mark.kind == Mark::Kind::region &&
      region.adjusted(-reach, -reach, reach, reach).contains(position)) {
    Qt::Edges edges;
    edges.setFlag(position.x() < region.center().x() ? Qt::LeftEdge : Qt::RightEdge,
                  std::abs(position.x() - region.center().x()) >
                      std::max(region.width() / 2 - reach, region.width() / 4));
    edges.setFlag(position.y() < region.center().y() ? Qt::TopEdge : Qt::BottomEdge,
                  std::abs(position.y() - region.center().y()) >
                      std::max(region.height() / 2 - reach, region.height() / 4));
    return {edges ? edges : allEdges};
  }
  if (!overlay_.axis) return {};
  const QLineF line = axisInWidget(*overlay_.axis);
  const double along = (position.y() - line.y1()) / line.dy();
  return {.axis = along >= 0 && along <= 1 &&
                  std::abs(line.pointAt(along).x() - position.x()) <= reach};
}

Mark Canvas::draggedRegion(const Drag& drag, QPointF position) const {
  const QPointF shift = (position - drag.start) / drag.viewport.zoom;
  // The result is the first and the last index, which may have changed places.
  const auto ends = [&](Range range, Index length, double by, Qt::Edge first, Qt::Edge last) {
    const bool front = drag.hold.edges.testFlag(first);
    const bool back = drag.hold.edges.testFlag(last);
    const Index step = std::clamp<Index>(std::lround(by), front ? -range.from : 1 - range.to,
                                         back ? length - range.to : length - 1 - range.from);
    return std::pair(range.from + (front ? step : 0), range.to - 1 + (back ? step : 0));
  };
  const auto [top, bottom] = ends(drag.region.rows(), picture_.plane.height, shift.y() / aspect(),
                                  Qt::TopEdge, Qt::BottomEdge);
  const auto [left, right] =
      ends(drag.region.columns(), picture_.plane.width, shift.x(), Qt::LeftEdge, Qt::RightEdge);
  return {Mark::Kind::region, {top, left}, {bottom, right}};
}

void Canvas::dragTo(const Drag& drag, QPointF position) {
  const QPointF shift = (position - drag.start) / drag.viewport.zoom;
  if (drag.hold.axis && overlay_.axis) {
    const QPointF at = toWidget().inverted().map(position);
    const double column =
        at.x() - 0.5 -
        overlay_.axis->slope * (at.y() - static_cast<double>(picture_.plane.height) / 2);
    overlay_.axis->column =
        std::clamp(std::round(4 * column) / 4, 0.0, static_cast<double>(picture_.plane.width - 1));
    update();
  } else if (drag.hold.edges) {
    Q_EMIT marked(draggedRegion(drag, position));
  } else if (drag.kind == Mark::Kind::none) {
    moveTo({drag.viewport.zoom, drag.viewport.centre - QPointF(shift.x(), shift.y() / aspect())});
  } else {
    Q_EMIT marked({drag.kind, nearest(drag.start), nearest(position)});
  }
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  if (!picture_.plane.read || event->button() == Qt::RightButton) return;
  const bool left = event->button() == Qt::LeftButton;
  Mark::Kind kind = left ? tool : Mark::Kind::none;
  if (event->modifiers() & Qt::ShiftModifier) kind = Mark::Kind::region;
  if (event->modifiers() & Qt::ControlModifier) kind = Mark::Kind::line;
  const bool takesHold = left && event->modifiers() == Qt::NoModifier;
  drag_ = {event->position(), actual(), kind, takesHold ? holdAt(event->position()) : Hold(),
           overlay_.mark};
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (!picture_.plane.read) return;
  const QPointF at = event->position();
  if (drag_ && turns && event->buttons() == Qt::LeftButton) {
    drag_->moved = true;
    return Q_EMIT pulled(at - std::exchange(drag_->start, at));
  }
  if (drag_ && (drag_->moved || (at - drag_->start).manhattanLength() > 3)) {
    drag_->moved = true;
    dragTo(Drag(*drag_), at);
  }
  const Hold hold = drag_ ? drag_->hold : holdAt(at);
  setCursor(hold.axis ? Qt::SplitHCursor : cursorFor(hold.edges));
  const QPointF off = positionOf(nearest(at)) - at;
  const double reach = actual().zoom / 2 + 0.5;
  const bool inside = std::abs(off.x()) <= reach && std::abs(off.y()) <= reach * aspect();
  Q_EMIT hovered(inside ? std::optional(nearest(at)) : std::nullopt);
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> drag = std::exchange(drag_, {});
  if (drag && !drag->moved) Q_EMIT clicked(nearest(event->position()));
  if (drag && drag->moved && drag->hold.axis && overlay_.axis)
    Q_EMIT axisMoved(overlay_.axis->column);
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
