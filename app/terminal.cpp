#include "app/terminal.hpp"

#include <cstdio>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace lockstep {

Terminal::Terminal() : redraws_(isatty(STDERR_FILENO) != 0) {}

void Terminal::show(const api::ProgressEvent& progress) {
  if (since_shown_.seconds() < (redraws_ ? 0.1 : 3)) return;
  since_shown_ = {};
  const auto& [stage, step, steps, activity, fraction] = progress;
  const std::string what =
      stage.empty() ? activity : fmt::format("[{}/{}] {}: {}", step + 1, steps, stage, activity);
  std::string line = fmt::format("{:3.0f}% {}", 100 * fraction, printable(what));
  if (!redraws_) return fmt::print(stderr, "{}\n", line);
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1) {
    line = line.substr(0, size.ws_col - 1);  // A wrapped line could not be redrawn.
  }
  fmt::print(stderr, "\r{}\033[K", line);
  drawn_ = true;
}

void Terminal::print(const std::string& text) {
  clear();
  fmt::print(stderr, "{}", printable(text));
}

void Terminal::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace lockstep
