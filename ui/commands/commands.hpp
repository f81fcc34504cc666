#pragma once

#include "ui/commands/opening.hpp"

// Each adds its commands to a menu, and connects the parts of the window that they concern.
namespace lockstep::ui {

void addExporting(Workbench& bench, QMenu& menu);
void addEditing(Workbench& bench, Opening& opening, QMenu& menu);
void addRunning(Workbench& bench, QMenu& menu);
void addMarking(Workbench& bench, QMenu& menu);
void addPrograms(Workbench& bench, Opening& opening, QMenu& menu);
void addTracing(Workbench& bench, QMenu& menu);
void addHelp(Workbench& bench, QMenu& menu);

/// The banner above a watched program's steps.
Notice programNotice(Workbench& bench);

}  // namespace lockstep::ui
