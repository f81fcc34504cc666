#pragma once

#include <QColor>
#include <QIcon>
#include <QLabel>

#include "core/verify/compare/judge.hpp"

namespace lockstep::ui {

/// The colour is dark enough for white text.
QColor verdictColor(Verdict verdict);
QIcon verdictIcon(Verdict verdict);

QIcon applicationIcon();

/// Applies the theme "light" or "dark". Any other name gives the desktop's theme.
void applyTheme(const QString& name);

/// A label that wraps, can be copied from, and never reads its text as markup.
QLabel* plainLabel(const QString& name, const QString& text = {});

/// A label in smaller type, with the colour of placeholder text.
QLabel* hintLabel(const QString& text);

/// A label in white on red, which is hidden until it has text.
QLabel* errorLabel(const QString& name);

/// Sets a label's text, and hides the label if there is none.
void showText(QLabel* label, const std::string& text);

}  // namespace lockstep::ui
