#include "ui/verdict_style.hpp"

#include <QPainter>

namespace lockstep::ui {

QColor verdictColor(Verdict verdict) {
  if (is_divergence(verdict)) return {0xc6, 0x28, 0x28};
  return verdict == Verdict::inconclusive ? QColor(0x9a, 0x67, 0x00) : QColor(0x2e, 0x7d, 0x32);
}

QIcon verdictIcon(Verdict verdict) {
  QPixmap pixmap(64, 64);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(Qt::white, 4));
  painter.setBrush(verdictColor(verdict));
  painter.drawEllipse(2, 2, 60, 60);
  painter.setPen(QPen(Qt::white, 8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  if (is_divergence(verdict)) {
    painter.drawLine(21, 21, 43, 43);
    painter.drawLine(43, 21, 21, 43);
  } else if (verdict == Verdict::inconclusive) {
    painter.drawArc(22, 15, 20, 19, -90 * 16, 260 * 16);
    painter.drawPoint(32, 48);
  } else {
    painter.drawPolyline(QPolygon({{18, 33}, {28, 43}, {46, 22}}));
  }
  painter.end();
  QIcon icon(pixmap);
  icon.addPixmap(pixmap, QIcon::Selected);
  return icon;
}

}  // namespace lockstep::ui
