#pragma once

#include <QColor>
#include <QIcon>

#include "core/compare/judge.hpp"

namespace lockstep::ui {

/// Dark enough for white text.
QColor verdictColor(Verdict verdict);

/// A tick, a question mark or a cross, so that colour is never the only sign.
QIcon verdictIcon(Verdict verdict);

}  // namespace lockstep::ui
