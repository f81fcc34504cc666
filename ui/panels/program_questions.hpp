#pragma once

#include <QWidget>

#include "core/api/captures/following.hpp"

// These dialogs return at once, and stay open with the cause if their answer cannot be used.
namespace lockstep::ui {

/// Asks for a program to capture, or else to check. It begins with the last answers.
void askForProgram(QWidget* parent, bool check,
                   const std::function<void(const api::FollowRequest&)>& then);

/// Asks for a buffer's type and shape. `shown` is what it is now taken to be.
void askForBuffer(QWidget* parent, const std::string& introduction, const api::ListedBuffer& buffer,
                  const ArraySpec& shown,
                  const std::function<void(const capture::BufferHint&)>& then);

}  // namespace lockstep::ui
