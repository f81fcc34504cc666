#include "core/api/captures/following.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "core/verify/capture/watch.hpp"
#include "core/verify/doctor.hpp"

namespace lockstep::api {
namespace {

Names command_words(std::string_view line) {
  const auto is_one_of = [](char c, std::string_view all) { return all.find(c) != all.npos; };
  Names words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    const bool begins = !std::exchange(in_word, true);
    if (begins) words.emplace_back();
    const bool escapes = c == '\\' && at + 1 < line.size() && quote != '\'' &&
                         (quote == 0 || is_one_of(line[at + 1], "\"\\$`"));
    if (escapes) {
      words.back() += line[++at];
    } else if (quote == 0 ? is_one_of(c, "'\"") : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if ((quote != '\'' && is_one_of(c, "$`")) || (quote == 0 && is_one_of(c, "|&;<>*")) ||
               (begins && c == '~')) {
      throw InputError(fmt::format(
          "No shell runs the command, so {0} has no meaning in it. Write out what it stands for, "
          "pass it on as '{0}', or give the command as sh -c '…'.",
          c));
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw InputError(fmt::format("The command lacks a closing {}.", quote));
  return words;
}

bool can_start(const FollowRequest& request) {
  const std::string& name = request.command.front();
  const auto is_program = [&](const std::string& folder) {
    const Path file = request.directory / folder / name;
    std::error_code absent;
    return std::filesystem::is_regular_file(file, absent) && access(file.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) return is_program("");
  const char* inherited = std::getenv("PATH");
  const auto given = request.variables.find("PATH");
  const std::string usual = inherited ? inherited : "/usr/bin:/bin";
  return std::ranges::any_of(split(given == request.variables.end() ? usual : given->second, ':'),
                             is_program);
}

std::string why_no_steps(const Context& context, const capture::Capture& run) {
  const std::string how = run.ending ? run.ending->how : "ended";
  if (!run.troubles.empty())
    return fmt::format("The program {}, and could not be watched: {}.", how,
                       join(run.troubles, "; "));
  const doctor::BackendHealth gpu =
      doctor::examine_backends({"cuda"}, context.worker_options()).examined.front();
  if (gpu.works) return fmt::format("The program {}, and launched nothing on the GPU.", how);
  return fmt::format(
      "There is no GPU here that can be used, so nothing was launched. The program {}.\n{}", how,
      as_sentence(split(gpu.message, '\n').front()));
}

}  // namespace

FollowRequest parse_command(std::string_view line) {
  FollowRequest request;
  for (const std::string& word : command_words(line)) {
    const std::size_t equals = word.find('=');
    if (request.command.empty() && equals != word.npos && is_identifier(word.substr(0, equals))) {
      request.variables[word.substr(0, equals)] = word.substr(equals + 1);
    } else {
      request.command.push_back(word);
    }
  }
  if (request.command.empty()) throw InputError("Give the program to run, with its arguments.");
  return request;
}

void require_runnable(const FollowRequest& request) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (!fs::is_directory(request.directory, absent))
    throw InputError("There is no working folder " + request.directory.string() + ".");
  if (const std::string& name = request.command.at(0); !can_start(request)) {
    const bool is_here = fs::is_regular_file(request.directory / name, absent);
    if (!is_here) throw InputError(fmt::format("There is no program {}.", name));
    throw InputError(access((request.directory / name).c_str(), X_OK) == 0
                         ? fmt::format("Write ./{} for the program in the working folder.", name)
                         : fmt::format("{} is not a program that you may run.", name));
  }
  if (request.settings.check) return;
  if (fs::exists(request.output, absent) &&
      !(fs::is_directory(request.output, absent) && fs::is_empty(request.output, absent)))
    throw InputError(request.output.string() + " is in use. Name a new or empty folder.");
  const Path parent = (fs::absolute(request.output) / "").parent_path().parent_path();
  if (!fs::is_directory(parent, absent))
    throw InputError(fmt::format("There is no folder {} to hold the capture.", parent.string()));
}

OpenCaptures follow_program(const Context& context, const FollowRequest& request) {
  require_runnable(request);
  // A check's values are read from its folder for as long as its steps are held.
  struct Held {
    std::optional<TemporaryFolder> scratch;
    capture::Capture run;
  };
  const auto held = std::make_shared<Held>();
  const Path folder =
      request.settings.check ? held->scratch.emplace(context.scratch).path() : request.output;
  const bool existed = std::filesystem::exists(folder);
  const auto follow = [&](const std::string& printed, Index steps) {
    if (!printed.empty()) context.print(printed);
    if (context.on_progress) context.on_progress({.what = counted(steps, "step")});
  };
  held->run = capture::watch(folder, {.installation = context.installation,
                                      .command = request.command,
                                      .settings = request.settings,
                                      .directory = request.directory,
                                      .variables = request.variables,
                                      .stop = context.stop,
                                      .follow = follow});
  if (!held->run.steps.empty()) return {{held, &held->run}};
  for (const Path& file : capture::files_of(folder)) {
    if (file.filename() == "capture.json" || file.extension() == ".events" ||
        file.extension() == ".data")
      std::filesystem::remove(file);
  }
  if (std::error_code not_empty; !existed) std::filesystem::remove(folder, not_empty);
  Monitor{context.stop}.check();
  throw Unavailable(why_no_steps(context, held->run));
}

}  // namespace lockstep::api
