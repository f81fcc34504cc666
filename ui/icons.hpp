#pragma once

#include <QIcon>

namespace lockstep::ui {

/// The icon of the action of that name, in the theme's colour of text. It is null if there is none.
QIcon actionIcon(const QString& name);

}  // namespace lockstep::ui
