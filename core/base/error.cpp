#include "core/base/error.hpp"

#include <cerrno>
#include <new>
#include <system_error>

namespace lockstep {

void Error::locate(const std::string& id, const std::string& place) {
  if (!stage_.empty()) return;
  stage_ = id;
  if (place.empty()) return;
  place_length_ = place.size() + 2;
  runtime_error::operator=(runtime_error(place + ": " + what()));
}

std::string stage_of(const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  return own ? own->stage() : "";
}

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
