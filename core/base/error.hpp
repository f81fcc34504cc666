#pragma once

#include <exception>
#include <stdexcept>
#include <string>

namespace lockstep {

enum class ExitStatus { done = 0, diverged = 1, bad_input = 2, unable = 3, interrupted = 130 };

/// Bad usage, pipeline or file.
struct InputError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// An InputError whose message already says where in the pipeline it lies.
struct PlacedError : InputError {
  using InputError::InputError;
};

/// An input is no longer the file that was opened. The message names it.
struct InputChanged : InputError {
  using InputError::InputError;
};

/// A user's code does not compile, or does not fit what the pipeline says of it.
struct CodeError : InputError {
  using InputError::InputError;
};

/// A backend cannot be used here.
struct Unavailable : std::runtime_error {
  using runtime_error::runtime_error;
};

struct OutOfMemory : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A stage crashed, hung or returned an error.
struct StageFailure : std::runtime_error {
  using runtime_error::runtime_error;

  std::string stage;  ///< Its id, once that is known.
};

struct Hang : StageFailure {
  using StageFailure::StageFailure;
};

struct Cancelled : std::runtime_error {
  Cancelled() : runtime_error("cancelled") {}
};

ExitStatus exit_status_of(const std::exception& error);

/// what(), but in words for std::bad_alloc.
std::string message_of(const std::exception& error);

/// The text for the current errno.
std::string system_message();

}  // namespace lockstep
