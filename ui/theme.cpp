#include "ui/theme.hpp"

#include <QApplication>
#include <QPainter>
#include <QStyle>

#include "ui/strings.hpp"
#include "ui/wording.hpp"

namespace lockstep::ui {
namespace {

QPixmap drawn(int size, const std::function<void(QPainter&)>& draw) {
  QPixmap pixmap(size, size);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.scale(size / 64.0, size / 64.0);
  draw(painter);
  return pixmap;
}

QPen stroke(const QColor& color, double width) {
  return {color, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin};
}

QPalette paletteOf(bool dark) {
  const auto pick = [&](QRgb light, QRgb night) { return QColor(dark ? night : light); };
  QPalette palette(pick(0xf0f0f0, 0x3a3d42), pick(0xf0f0f0, 0x2b2d31));
  palette.setColor(QPalette::Base, pick(0xffffff, 0x1e1f22));
  palette.setColor(QPalette::AlternateBase, pick(0xf6f6f6, 0x26282c));
  palette.setColor(QPalette::Highlight, QColor(0x2f6fb8));
  palette.setColor(QPalette::HighlightedText, Qt::white);

  for (const auto role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
    palette.setColor(role, pick(0x1b1b1b, 0xe6e6e6));
    palette.setColor(QPalette::Disabled, role, pick(0xa0a0a0, 0x74777c));
  }
  return palette;
}

}  // namespace

QColor verdictColor(Verdict verdict) {
  if (is_divergence(verdict)) return {0xc6, 0x28, 0x28};
  return verdict == Verdict::inconclusive ? QColor(0x9a, 0x67, 0x00) : QColor(0x2e, 0x7d, 0x32);
}

QIcon verdictIcon(Verdict verdict) {
  const QPixmap pixmap = drawn(64, [&](QPainter& painter) {
    painter.setPen(QPen(Qt::white, 4));
    painter.setBrush(verdictColor(verdict));
    painter.drawEllipse(2, 2, 60, 60);
    painter.setPen(stroke(Qt::white, 8));
    if (is_divergence(verdict)) {
      painter.drawLine(21, 21, 43, 43);
      painter.drawLine(43, 21, 21, 43);
    } else if (verdict == Verdict::inconclusive) {
      painter.drawLine(32, 16, 32, 35);
      painter.drawPoint(32, 48);
    } else {
      painter.drawPolyline(QPolygon({{18, 33}, {28, 43}, {46, 22}}));
    }
  });
  QIcon icon(pixmap);
  icon.addPixmap(pixmap, QIcon::Selected);
  return icon;
}

QIcon applicationIcon() {
  return drawn(256, [](QPainter& painter) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(0x1d3557));
    painter.drawRoundedRect(2, 2, 60, 60, 12, 12);
    // The icon is two staircases that run in step until one diverges.
    painter.setPen(stroke(Qt::white, 5));
    painter.drawPolyline(QPolygon({{11, 38}, {21, 38}, {21, 26}, {34, 26}, {34, 14}, {53, 14}}));
    painter.setPen(stroke(QColor(0xffa630), 5));
    painter.drawPolyline(QPolygon({{11, 50}, {31, 50}, {31, 38}, {43, 38}, {53, 49}}));
  });
}

void applyTheme(const QString& name) {
  QApplication::setPalette(QPalette());
  QPalette palette =
      name == "light" || name == "dark" ? paletteOf(name == "dark") : QApplication::palette();
  QColor hint = palette.color(QPalette::WindowText);
  hint.setAlpha(165);  // Qt's default is too faint for help that has to be read.
  palette.setColor(QPalette::PlaceholderText, hint);
  QApplication::setPalette(palette);
}

QLabel* plainLabel(const QString& name, const QString& text) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setWordWrap(true);
  label->setMinimumWidth(1);  // A long path must not widen the window.
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  return label;
}

QLabel* hintLabel(const QString& text) {
  QLabel* label = plainLabel("", text);
  QFont font = label->font();
  font.setPointSizeF(font.pointSizeF() * 0.9);
  label->setFont(font);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

QLabel* errorLabel(const QString& name) {
  QLabel* label = plainLabel(name);
  label->setStyleSheet("color: white; padding: 4px; border-radius: 3px; background: " +
                       verdictColor(Verdict::failed).name());
  label->hide();
  return label;
}

void showText(QLabel* label, const std::string& text) {
  label->setText(qt(withoutOptions(text)));
  label->setVisible(!text.empty());
}

}  // namespace lockstep::ui
