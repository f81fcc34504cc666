#pragma once

#include <QWidget>
#include <optional>

#include "ui/plane.hpp"

namespace lockstep::ui {

/// One plane under a title, above its scale: an image, a curve or a number.
class PlaneCanvas : public QWidget {
  Q_OBJECT

 public:
  struct Content {
    Plane plane;
    Contrast contrast;
    ColorMap map = ColorMap::Gray;
    Grid grid;  ///< Labels a curve's ends.
    std::optional<QPoint> marker;
  };

  explicit PlaneCanvas(QWidget* parent = nullptr);

  void setTitle(const QString& title);
  void setContent(Content content);
  [[nodiscard]] const Content& content() const { return content_; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  /// These return the area that they filled.
  QRectF paintImage(QPainter& painter, const QRectF& area) const;
  QRectF paintCurve(QPainter& painter, const QRectF& area) const;
  void paintColorBar(QPainter& painter, const QRectF& area) const;

  Content content_;
};

}  // namespace lockstep::ui
