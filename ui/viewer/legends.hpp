#pragma once

#include <QPainter>

#include "core/report/view/colours.hpp"

namespace lockstep::ui {

/// Rounds down to 1, 2 or 5 times a power of ten.
double roundBelow(double value);

/// Paints the colour map, with the values at its ends and middle beneath it.
void paintColourBar(QPainter& painter, const QRectF& room, const view::Shading& shading);

/// Paints a scale bar in the lower left corner, in units of length if the spacing is known and
/// otherwise in pixels.
void paintScaleBar(QPainter& painter, const QRectF& room, double zoom, double millimetres);

/// Draws a region of a plane, scaled to fit a square of side `size`.
QImage thumbnail(const view::Plane& plane, Range rows, Range columns, const view::Shading& shading,
                 int size);

}  // namespace lockstep::ui
