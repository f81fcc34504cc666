#pragma once

#include <QPainter>

#include "core/report/view/colours.hpp"

namespace lockstep::ui {

/// Rounds down to 1, 2 or 5 times a power of ten.
double roundBelow(double value);

/// Paints the colour map, with the values at its ends and middle beneath it. With a
/// channel's colour, the map goes from black to that.
void paintColourBar(QPainter& painter, const QRectF& room, const view::Shading& shading,
                    std::optional<view::Colour> channel = {});

/// Paints a few words on a dark plate, as near to centred on a point as the room allows.
void paintTag(QPainter& painter, const QRectF& room, QPointF middle, const QString& text);

/// Paints a scale bar in the lower left corner, in units of length if the spacing is known and
/// otherwise in pixels.
void paintScaleBar(QPainter& painter, const QRectF& room, double zoom, double millimetres);

/// Draws a region of a plane, scaled to fit a square of side `size`.
QImage thumbnail(const view::Plane& plane, Range rows, Range columns, const view::Shading& shading,
                 int size);

}  // namespace lockstep::ui
