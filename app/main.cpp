#include <cstdio>

#include "app/commands.hpp"
#include "app/interrupt.hpp"
#include "core/base/text.hpp"

int main(int argc, char** argv) {
  using namespace lockstep;
  const Interrupt interrupt;
  try {
    const auto arguments = parse_command_line(argc, argv);
    const ExitStatus status = arguments ? run_command(*arguments, interrupt) : ExitStatus::done;
    if (std::fflush(stdout) != 0)
      throw InputError("cannot write standard output: " + system_message());
    return static_cast<int>(status);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lockstep: %s\n", printable(message_of(error)).c_str());
    interrupt.pass_on();
    return static_cast<int>(exit_status_of(error));
  }
}
