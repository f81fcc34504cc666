#include "ui/icons.hpp"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>

namespace lockstep::ui {
namespace {

/// Each icon is strokes on a grid of 16, between semicolons. A stroke is the points of a line, or o
/// and a circle's middle and radius. One that begins with f is filled.
QString strokesOf(const QString& name) {
  static const QHash<QString, QString> strokes{
      {"open", "1 13 1 3 6 3 7 5 13 5 13 7; 1 13 4 7 15 7 12 13 1 13"},
      {"add", "8 3 8 13; 3 8 13 8"},
      {"run", "f 4 2 13 8 4 14"},
      {"compare", "1 3 7 3 7 13 1 13 1 3; f 10 3 15 3 15 13 10 13"},
      {"diagnose", "o 6.5 6.5 4.5; 10 10 14.5 14.5"},
      {"beforeAfter", "2 5 14 5 11 2; 14 11 2 11 5 14"},
      {"hold", "3 7 13 7 13 14 3 14 3 7; 5 7 5 4 6.5 2 9.5 2 11 4 11 7"},
      {"pin", "5 2 11 2; 6 2 6 7 3.5 10 12.5 10 10 7 10 2; 8 10 8 15"},
      {"auto", "o 8 8 6; f 8 2 11 3 13 5 14 8 13 11 11 13 8 14"},
      {"log", "2 2 2 14 14 14; 4 12 5 8 7 5.5 10 4 14 3"},
      {"ortho", "2 2 14 2 14 14 2 14 2 2; 10 2 10 14; 2 10 14 10"},
      {"solid", "8 1.5 14 4.5 14 11.5 8 14.5 2 11.5 2 4.5 8 1.5; 2 4.5 8 7.5 14 4.5; 8 7.5 8 14.5"},
      {"shaded", "o 8 8 6; f 12 4 14 8 12 12 8 14 4 12 9 10"},
      {"line", "1 12 4 12 6 4 9 10 11 7 15 12"},
      {"region", "3 3 13 3 13 13 3 13 3 3; f 1 1 5 1 5 5 1 5; f 11 11 15 11 15 15 11 15"},
      {"fit", "2 6 2 2 6 2; 10 2 14 2 14 6; 14 10 14 14 10 14; 6 14 2 14 2 10"},
      {"blend", "o 5.5 10 4; o 10.5 10 4; o 8 5.5 4"},
      {"labels", "o 5 5 3; f 8 10 11 8 14 10 13 14 9 14"},
      {"worst", "o 8 8 4; 8 1 8 5; 8 11 8 15; 1 8 5 8; 11 8 15 8"},
      {"nextBad", "2 8 10 8; 7 4 11 8 7 12; 14 3 14 13"},
      {"flicker", "2 2 10 2 10 4; 2 2 2 10 4 10; f 6 6 14 6 14 14 6 14"},
      {"single", "2 2 14 2 14 14 2 14 2 2"},
      {"sameScale", "3 6 13 6; 3 10 13 10"}};
  return strokes.value(name);
}

class StrokedIcon : public QIconEngine {
 public:
  explicit StrokedIcon(QString strokes) : strokes_(std::move(strokes)) {}

  [[nodiscard]] QIconEngine* clone() const override { return new StrokedIcon(strokes_); }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap drawn(size);
    drawn.fill(Qt::transparent);
    QPainter painter(&drawn);
    paint(&painter, drawn.rect(), mode, state);
    return drawn;
  }

  void paint(QPainter* painter, const QRect& room, QIcon::Mode mode,
             QIcon::State /*state*/) override {
    const QColor ink = QApplication::palette().color(
        mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active, QPalette::ButtonText);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->translate(room.topLeft());
    painter->scale(room.width() / 16.0, room.height() / 16.0);
    painter->setPen(QPen(ink, 1.3, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    for (const QString& stroke : strokes_.split("; ")) {
      const QStringList words = stroke.split(' ');
      const qsizetype first = stroke[0].isLetter() ? 1 : 0;
      QPolygonF points;
      for (qsizetype i = first; i + 1 < words.size(); i += 2)
        points << QPointF(words[i].toDouble(), words[i + 1].toDouble());
      painter->setBrush(words[0] == "f" ? QBrush(ink) : Qt::NoBrush);
      if (words[0] == "o")
        painter->drawEllipse(points[0], words[3].toDouble(), words[3].toDouble());
      if (words[0] == "f") painter->drawPolygon(points);
      if (first == 0) painter->drawPolyline(points);
    }
    painter->restore();
  }

 private:
  QString strokes_;
};

}  // namespace

QIcon actionIcon(const QString& name) {
  const QString strokes = strokesOf(name);
  return strokes.isEmpty() ? QIcon() : QIcon(new StrokedIcon(strokes));
}

}  // namespace lockstep::ui
