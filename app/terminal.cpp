#include "app/terminal.hpp"

#include <cstdio>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace lockstep {

Terminal::Terminal(std::stop_token stop)
    : observer_{std::move(stop),
                {},
                [this](std::size_t /*step*/, const std::string& text) {
                  clear();
                  fmt::print(stderr, "{}", printable(text));
                }},
      redraws_(isatty(STDERR_FILENO) != 0) {}

Terminal::Terminal(const Plan& plan, std::stop_token stop) : Terminal(std::move(stop)) {
  observer_.on_activity = [this, &plan](const Activity& activity) {
    show(fmt::format("[{}/{}] {}: {}", activity.step + 1, plan.steps.size(),
                     plan.steps[activity.step].name, activity.what),
         activity.fraction);
  };
}

Monitor Terminal::monitor(const std::string& what) {
  return {observer_.stop, [this, what](double fraction) { show(what, fraction); },
          [this](const std::string& text) { observer_.on_print(0, text); }};
}

void Terminal::show(const std::string& what, double fraction) {
  if (since_shown_.seconds() < (redraws_ ? 0.1 : 3)) return;
  since_shown_ = {};
  std::string line = fmt::format("{:3.0f}% {}", 100 * fraction, printable(what));
  if (!redraws_) return fmt::print(stderr, "{}\n", line);
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1) {
    line = line.substr(0, size.ws_col - 1);  // A wrapped line could not be redrawn.
  }
  fmt::print(stderr, "\r{}\033[K", line);
  drawn_ = true;
}

void Terminal::warn(const std::string& stage, const Names& warnings) {
  for (const std::string& warning : warnings) {
    clear();
    fmt::print(stderr, "warning: {}: {}\n", printable(stage), printable(warning));
  }
}

void Terminal::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

void tell_why_not_cuda(const std::string& reason) {
  if (!reason.empty()) fmt::print(stderr, "notice: using cpu, because {}\n", printable(reason));
}

}  // namespace lockstep
