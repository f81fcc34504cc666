#pragma once

#include <QImage>
#include <QWidget>
#include <optional>

#include "core/report/view/colours.hpp"

namespace lockstep::ui {

struct Viewport {
  double zoom = 0;  ///< Screen points per column; 0 to fit the plane.
  QPointF centre;   ///< In element coordinates.

  bool operator==(const Viewport&) const = default;
};

/// A line or a rectangle between two elements.
struct Mark {
  enum class Kind { none, line, region };
  Kind kind = Kind::none;
  view::Point from;
  view::Point to;

  [[nodiscard]] Range rows() const { return {std::min(from.y, to.y), std::max(from.y, to.y) + 1}; }
  [[nodiscard]] Range columns() const {
    return {std::min(from.x, to.x), std::max(from.x, to.x) + 1};
  }
};

/// Draws one plane, with its title, colour bar and scale bar.
class Canvas : public QWidget {
  Q_OBJECT

 public:
  struct Picture {
    QString title;
    view::Plane plane;
    double spacingDown = 0;  ///< Millimetres; 0 where unknown.
    double spacingAcross = 0;
  };

  Canvas();

  void setPicture(Picture picture);
  void setShading(const view::Shading& shading);
  void setViewport(const Viewport& viewport);
  void setOverlay(std::optional<view::Point> probe, const Mark& mark);

  /// Marks the picture as out of date.
  void setStale(bool stale);

  /// Zooms about the middle, or about a point of the widget that stays fixed.
  void zoomBy(double factor, std::optional<QPointF> anchor = {});

  /// Pans to an element if it is out of sight. `closely` also zooms in until it is easy to see.
  void reveal(view::Point element, bool closely);

  [[nodiscard]] const Picture& picture() const { return picture_; }
  [[nodiscard]] const view::Shading& shading() const { return shading_; }
  [[nodiscard]] const Viewport& viewport() const { return viewport_; }

  /// The region of elements that is visible.
  [[nodiscard]] Mark inSight() const {
    return {Mark::Kind::region, nearest(pictureArea().topLeft()),
            nearest(pictureArea().bottomRight())};
  }

  /// The position of an element's centre in the widget.
  [[nodiscard]] QPointF positionOf(view::Point element) const;

  Mark::Kind tool = Mark::Kind::none;  ///< What a plain drag draws. With `none`, a drag pans.

 Q_SIGNALS:
  void moved();
  void hovered(std::optional<view::Point> element);
  void clicked(view::Point element);
  void marked(const Mark& mark);
  void stepped(QPoint step, bool extending);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Drag {
    QPointF start;
    view::Point first;
    Viewport viewport;
    Mark::Kind kind;
    bool moved = false;
  };

  [[nodiscard]] QRectF pictureArea() const;
  [[nodiscard]] double aspect() const;
  [[nodiscard]] double zoomToFit() const;
  [[nodiscard]] Viewport actual() const;
  [[nodiscard]] QTransform toWidget() const;
  [[nodiscard]] view::Point nearest(QPointF position) const;
  void moveTo(Viewport viewport);
  void paintPlane(QPainter& painter);
  void paintOverlay(QPainter& painter) const;

  Picture picture_;
  view::Shading shading_;
  Viewport viewport_;
  std::optional<view::Point> probe_;
  Mark mark_;
  bool stale_ = false;
  std::optional<Drag> drag_;

  std::optional<view::Area> rastered_;
  view::Raster raster_;
  bool shaded_ = false;
  QImage image_;
};

}  // namespace lockstep::ui
