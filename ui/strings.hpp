#pragma once

#include <QString>
#include <QTextDocument>
#include <cmath>
#include <string>

namespace lockstep::ui {

inline QString qt(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// A tool tip would read a user's text as markup, and a button or a menu would drop its &.
inline QString asTip(const std::string& text) {
  return text.empty() ? QString() : Qt::convertFromPlainText(qt(text), Qt::WhiteSpaceNormal);
}
inline QString asCaption(const std::string& text) { return qt(text).replace("&", "&&"); }

inline QString brief(double value) {
  const bool large = std::abs(value) >= 1e4 && std::abs(value) < 1e7;
  return QString::number(value, large ? 'f' : 'g', large ? 0 : 4);
}

}  // namespace lockstep::ui
