#pragma once

#include <QWidget>
#include <optional>

#include "core/array/array.hpp"

namespace lockstep::ui {

struct Chart {
  struct Curve {
    QString name;
    std::vector<double> values;
  };

  QString along;  ///< The label of the horizontal axis.
  std::vector<Curve> curves;
  bool logarithmic = false;
  Grid grid;
  QStringList ticks;  ///< A label for each sample, in place of the grid.
  std::optional<Index> marked;
};

/// Plots curves, and shows the values under the cursor. The wheel zooms, and the arrow keys move
/// the cursor.
class Plot : public QWidget {
  Q_OBJECT

 public:
  explicit Plot(const QString& name);

  void setChart(Chart chart);
  [[nodiscard]] const Chart& chart() const { return chart_; }

 Q_SIGNALS:
  void picked(Index sample);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  [[nodiscard]] Index length() const;
  [[nodiscard]] QRectF field() const;
  [[nodiscard]] double xOf(double sample) const;
  [[nodiscard]] double yOf(double value) const;
  [[nodiscard]] Index sampleAt(QPointF position) const;
  [[nodiscard]] QString nameOf(Index sample) const;
  void fitValues();
  void paintValueAxis(QPainter& painter) const;
  void paintSampleAxis(QPainter& painter) const;
  void paintCurve(QPainter& painter, const Chart::Curve& curve) const;

  Chart chart_;
  Range shown_;
  std::optional<Index> cursor_;
  /// On a logarithmic scale, low_ and high_ are exponents of ten, and zero is drawn at low_.
  double low_ = 0;
  double high_ = 1;
  bool hasZero_ = false;
};

}  // namespace lockstep::ui
