#pragma once

#include "ui/commands/opening.hpp"

// Each adds its commands to a menu, and connects the parts of the window that they concern.
namespace lockstep::ui {

void addExporting(Workbench& bench, QMenu& menu);
void addEditing(Workbench& bench, Opening& opening, QMenu& menu);
void addRunning(Workbench& bench, QMenu& menu);
void addTracing(Workbench& bench, QMenu& menu);
void addHelp(Workbench& bench, QMenu& menu);

}  // namespace lockstep::ui
