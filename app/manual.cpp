#include "app/manual.hpp"

#include <fmt/format.h>

#include "core/base/system.hpp"

namespace lockstep {
namespace {

/// Escapes text so that roff prints it as it is, whatever it begins with.
std::string roff(const std::string& text) {
  std::string line = "\\&";
  for (const char letter : text) {
    if (letter == '-') line += '\\';
    line += letter == '\\' ? "\\e" : std::string(1, letter == '\n' ? ' ' : letter);
  }
  return line;
}

std::string options_of(const CLI::App& command) {
  std::string text;
  for (const CLI::Option* option : command.get_options()) {
    if (command.get_parent() && option == command.get_help_ptr()) continue;
    const bool takes_value =
        option->nonpositional() && option->get_type_size() > 0 && option->get_expected_max() > 0;
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option->get_name(true, true)),
                        roff(takes_value ? option->get_type_name() : ""),
                        roff(option->get_description()));
  }
  return text;
}

}  // namespace

std::string manual_page(const CLI::App& app) {
  std::string page = fmt::format(
      ".TH LOCKSTEP 1 \"\" \"Lockstep {}\"\n"
      ".SH NAME\nlockstep \\- reconstruct on a GPU, and check each stage against the CPU\n"
      ".SH SYNOPSIS\n\\fBlockstep\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
      ".SH DESCRIPTION\n{}\n{}.SH COMMANDS\n",
      version(), roff(app.get_description()), options_of(app));
  for (const CLI::App* command : app.get_subcommands({})) {
    page += fmt::format(".SS {}\n{}.\n{}", command->get_name(), roff(command->get_description()),
                        options_of(*command));
  }
  return page + fmt::format(
                    ".SH EXIT STATUS\n{}\n.SH SEE ALSO\n"
                    "\\fBlockstep\\-gui\\fR is the window, and \\fBlockstep\\-mpi\\fR shares a run "
                    "or a batch among hosts. "
                    "The manual is in share/doc/lockstep, and pipelines are in share/lockstep.\n",
                    roff(app.get_footer()));
}

}  // namespace lockstep
