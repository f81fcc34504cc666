#pragma once

#include <QColor>
#include <QIcon>
#include <QLabel>

#include "core/verify/compare/judge.hpp"

namespace lockstep::ui {

/// Dark enough for white text.
QColor verdictColor(Verdict verdict);
QIcon verdictIcon(Verdict verdict);

QIcon applicationIcon();

/// "light" or "dark"; anything else is the desktop's own.
void applyTheme(const QString& name);

/// A label that wraps, can be copied from, and never reads its text as markup.
QLabel* plainLabel(const QString& name, const QString& text = {});

/// Smaller, and in the colour of a placeholder.
QLabel* hintLabel(const QString& text);

/// White on red, and hidden until it has text.
QLabel* errorLabel(const QString& name);

/// Sets a label's text, and hides the label if there is none.
void showText(QLabel* label, const std::string& text);

}  // namespace lockstep::ui
