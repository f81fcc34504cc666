#pragma once

#include <QLineEdit>

#include "core/report/view/colours.hpp"

namespace lockstep::ui {

/// A plane's histogram, with the window of values that the colour map spans. The window can be
/// dragged by its ends or its middle, and its ends can be typed.
class Histogram : public QWidget {
  Q_OBJECT

 public:
  Histogram();

  void setSample(std::vector<double> values);
  void setShading(const view::Shading& shading);

  [[nodiscard]] QSize sizeHint() const override { return {340, 38}; }

 Q_SIGNALS:
  void adjusted(view::Levels levels);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  struct Grip {
    double start;  ///< The three positions are fractions of the axis.
    double low;
    double high;
    bool movesLow;
    bool movesHigh;
  };

  [[nodiscard]] QRectF chart() const;
  [[nodiscard]] double fractionAt(QPointF position) const;
  void rescale();
  void offer(view::Levels levels);

  QLineEdit* low_ = new QLineEdit;
  QLineEdit* high_ = new QLineEdit;
  std::vector<double> sample_;
  view::Shading shading_;
  view::Shading axis_;
  std::optional<Grip> grip_;
};

}  // namespace lockstep::ui
