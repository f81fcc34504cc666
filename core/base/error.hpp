#pragma once

#include <exception>
#include <stdexcept>
#include <string>

namespace lockstep {

enum class ExitStatus { done = 0, diverged = 1, bad_input = 2, unable = 3, interrupted = 130 };

/// The base of the library's exceptions.
class Error : public std::runtime_error {
 public:
  using runtime_error::runtime_error;

  /// Records which stage or input the error belongs to, and puts `place` before its message. The
  /// first call wins, as it is the nearest to the cause.
  void locate(const std::string& id, const std::string& place = "");

  /// The id of that stage or input; empty if the error belongs to none.
  [[nodiscard]] const std::string& stage() const { return stage_; }
  /// The message without the place.
  [[nodiscard]] std::string cause() const { return what() + place_length_; }

 private:
  std::string stage_;
  std::size_t place_length_ = 0;
};

/// Bad usage, pipeline or file.
struct InputError : Error {
  using Error::Error;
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
struct Unavailable : Error {
  using Error::Error;
};

struct OutOfMemory : Error {
  using Error::Error;
};

/// A stage crashed, hung or returned an error.
struct StageFailure : Error {
  using Error::Error;
};

struct Hang : StageFailure {
  using StageFailure::StageFailure;
};

struct Cancelled : std::runtime_error {
  Cancelled() : runtime_error("cancelled") {}
};

ExitStatus exit_status_of(const std::exception& error);

/// The error's message, which for std::bad_alloc is put into words.
std::string message_of(const std::exception& error);

/// The id of the stage or input that the error belongs to, or an empty string.
std::string stage_of(const std::exception& error);

/// The text for the current errno.
std::string system_message();

}  // namespace lockstep
