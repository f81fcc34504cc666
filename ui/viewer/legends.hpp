#pragma once

#include <QPainter>

#include "core/report/view/colours.hpp"

namespace lockstep::ui {

/// The largest of 1, 2 and 5 times a power of ten that is no larger.
double roundBelow(double value);

/// The colours, with the values at their ends and middle beneath.
void paintColourBar(QPainter& painter, const QRectF& room, const view::Shading& shading);

/// In the lower left corner: in elements, or in units of length if their spacing is known.
void paintScaleBar(QPainter& painter, const QRectF& room, double zoom, double millimetres);

/// The part of a plane inside a box, to fit a square.
QImage thumbnail(const view::Plane& plane, Range rows, Range columns, const view::Shading& shading,
                 int size);

}  // namespace lockstep::ui
