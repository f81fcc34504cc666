#pragma once

#include <QImage>
#include <QWidget>
#include <array>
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

/// Where the rotation axis crosses a picture of a scan.
struct RotationAxis {
  double column = 0;  ///< It is that of the middle row.
  double slope = 0;   ///< In columns for each row.

  bool operator==(const RotationAxis&) const = default;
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
    /// If there are channels, their colours are added in the plane's place.
    std::vector<std::pair<view::Plane, view::Colour>> channels;
    std::optional<view::Plane> labels;
    std::array<QString, 2> axes;  ///< The names of the axes down and across.
    /// The anatomical directions that those grow towards and come from, such as "LR".
    std::array<QString, 2> directions;
  };

  /// What is drawn over the picture.
  struct Overlay {
    std::optional<view::Point> probe;
    bool crossHairs = false;
    Mark mark;
    std::optional<RotationAxis> axis;
    Index pickedLabel = 0;
  };

  Canvas();

  void setPicture(Picture picture);
  /// `channels` has a shading for each of the picture's channels.
  void setShading(const view::Shading& shading, const std::vector<view::Shading>& channels = {});
  void setViewport(const Viewport& viewport);
  void setOverlay(const Overlay& overlay);

  /// Marks the picture as out of date.
  void setStale(bool stale);

  /// Zooms about the middle, or about a point of the widget that stays fixed.
  void zoomBy(double factor, std::optional<QPointF> anchor = {});

  /// Pans to an element if it is out of sight. `closely` also zooms in until it is easy to see.
  void reveal(view::Point element, bool closely);

  [[nodiscard]] const Picture& picture() const { return picture_; }
  [[nodiscard]] const view::Shading& shading() const { return shading_; }
  [[nodiscard]] const Viewport& viewport() const { return viewport_; }

  [[nodiscard]] const Overlay& overlay() const { return overlay_; }

  /// The viewport with its zoom and centre filled in, and the zoom at which all of the plane shows.
  [[nodiscard]] Viewport actual() const;
  [[nodiscard]] double zoomToFit() const;

  /// The region of elements that is visible.
  [[nodiscard]] Mark inSight() const {
    return {Mark::Kind::region, nearest(pictureArea().topLeft()),
            nearest(pictureArea().bottomRight())};
  }

  /// The position of an element's centre in the widget.
  [[nodiscard]] QPointF positionOf(view::Point element) const;

  Mark::Kind tool = Mark::Kind::none;  ///< What a plain drag draws. With `none`, a drag pans.
  bool turns = false;                  ///< A drag with the left button pulls, and draws no mark.
  std::function<double()> sharedFit;   ///< If it is set, it gives the zoom in place of zoomToFit.

 Q_SIGNALS:
  void moved();
  void hovered(std::optional<view::Point> element);
  void clicked(view::Point element);
  void marked(const Mark& mark);
  void axisMoved(double column);
  void pulled(QPointF by);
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
  /// What a drag from some point takes hold of. It holds a region by all its edges to move it.
  struct Hold {
    Qt::Edges edges;
    bool axis = false;
  };

  struct Drag {
    QPointF start;
    Viewport viewport;
    Mark::Kind kind;
    Hold hold;
    Mark region;
    bool moved = false;
  };

  [[nodiscard]] QRectF pictureArea() const;
  [[nodiscard]] double aspect() const;
  [[nodiscard]] QTransform toWidget() const;
  [[nodiscard]] view::Point nearest(QPointF position) const;
  void moveTo(Viewport viewport);
  void paintPlane(QPainter& painter);
  void shadePlane();
  void paintOverlay(QPainter& painter) const;
  void paintRegion(QPainter& painter) const;
  void paintDirections(QPainter& painter) const;
  [[nodiscard]] QRectF regionInWidget() const;
  [[nodiscard]] QLineF axisInWidget(const RotationAxis& axis) const;
  [[nodiscard]] Hold holdAt(QPointF position) const;
  [[nodiscard]] Mark draggedRegion(const Drag& drag, QPointF position) const;
  void dragTo(const Drag& drag, QPointF position);

  Picture picture_;
  view::Shading shading_;
  Viewport viewport_;
  std::vector<view::Shading> channelShadings_;
  Overlay overlay_;
  bool stale_ = false;
  std::optional<Drag> drag_;

  std::optional<view::Area> rastered_;
  std::vector<view::Raster>
      rasters_;  ///< Those of the plane or its channels, and then of any labels.
  QSize pixels_;
  bool shaded_ = false;
  QImage image_;
};

}  // namespace lockstep::ui
