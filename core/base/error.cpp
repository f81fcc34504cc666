#include "core/base/error.hpp"

#include <cerrno>
#include <new>
#include <system_error>

namespace lockstep {

ExitStatus exit_status_of(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error)) return ExitStatus::bad_input;
  if (dynamic_cast<const StageFailure*>(&error)) return ExitStatus::diverged;
  if (dynamic_cast<const Cancelled*>(&error)) return ExitStatus::interrupted;
  return ExitStatus::unable;
}

std::string message_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) ? "out of host memory" : error.what();
}

std::string system_message() { return std::generic_category().message(errno); }

}  // namespace lockstep
