#include "core/verify/capture/watch.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/process.hpp"
#include "core/base/stopwatch.hpp"
#include "core/verify/capture/print_log.hpp"
#include "core/verify/capture/sites.hpp"

namespace lockstep::capture {
namespace {

/// The processes share three numbers: the last step, the bytes kept, and the errno of a failed
/// write.
using Counters = std::array<std::int64_t, 3>;

Environment inherited_variables() {
  Environment variables;
  for (char** entry = environ; *entry; ++entry) {
    const std::string text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

/// Other variables may hold secrets, and a capture is meant to be passed on.
bool decides_results(const std::string& name) {
  constexpr std::array names{"LD_LIBRARY_PATH",     "CUDA_VISIBLE_DEVICES",
                             "CUDA_FORCE_PTX_JIT",  "CUDA_DISABLE_PTX_JIT",
                             "CUDA_MODULE_LOADING", "CUBLAS_WORKSPACE_CONFIG",
                             "NVIDIA_TF32_OVERRIDE"};
  return std::ranges::count(names, name) > 0;
}

void write_manifest(const Path& folder, const nlohmann::json& manifest) {
  write_file(folder / ".capture.json",
             manifest.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  std::filesystem::rename(folder / ".capture.json", folder / "capture.json");
}

Counters read_counters(const Path& folder) {
  Counters counters{};
  read_file(folder / "counters").copy(reinterpret_cast<char*>(counters.data()), sizeof counters);
  return counters;
}

/// Unless it prints to a log, the program stays in our process group, so that it has the terminal
/// and gets its signals.
pid_t start(const WatchOptions& options, const Environment& variables, const PrintLog* log) {
  Names settings;
  for (const auto& [name, value] : variables) settings.push_back(fmt::format("{}={}", name, value));
  const auto pointers = [](const Names& words) {
    std::vector<char*> all;
    for (const std::string& word : words) all.push_back(const_cast<char*>(word.c_str()));
    all.push_back(nullptr);
    return all;
  };
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; (options.quiet || log) && stream < 3; ++stream) {
    if (log && stream != STDIN_FILENO) {
      posix_spawn_file_actions_adddup2(&actions, log->descriptor(), stream);
    } else {
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
  }
  const Names command = in_folder(options.directory, options.command);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  constexpr short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
  posix_spawnattr_setflags(&attributes, log ? flags | POSIX_SPAWN_SETSID : flags);
  pid_t child = -1;
  const int error = posix_spawnp(&child, command.at(0).c_str(), &actions, &attributes,
                                 pointers(command).data(), pointers(settings).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw InputError(fmt::format("cannot start {}: {}", options.command[0], std::strerror(error)));
  return child;
}

/// Each watched process holds a lock on the counters. A program's helpers may take a moment to
/// follow it.
bool is_still_watched(const Path& folder) {
  const Descriptor counters(open((folder / "counters").c_str(), O_RDWR | O_CLOEXEC));
  for (const Stopwatch waited;
       flock(counters.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
    if (waited.seconds() > 2) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

Ending ending_of(int status) {
  if (WIFEXITED(status))
    return {WEXITSTATUS(status), fmt::format("exited with status {}", WEXITSTATUS(status))};
  return {128 + WTERMSIG(status), fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                                              strsignal(WTERMSIG(status)))};
}

Ending wait_for(pid_t child, const WatchOptions& options) {
  int status = 0;
  std::optional<Stopwatch> stopping;
  for (bool told = false; waitpid(child, &status, WNOHANG) == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (options.stop.stop_requested() && !stopping && !(options.by_ctrl_c && options.by_ctrl_c()))
      stopping.emplace();
    // Another signal may have been sent to us alone.
    if (stopping && stopping->seconds() > 1 && !std::exchange(told, true)) kill(child, SIGTERM);
  }
  return ending_of(status);
}

/// A program that is asked to stop has two seconds to do so by itself.
Ending follow(pid_t child, const Path& folder, const WatchOptions& options, PrintLog& log) {
  std::optional<Stopwatch> stopping;
  // The child is left unreaped, so that its number still names its process group.
  for (siginfo_t ended{}; ended.si_pid == 0 && (!stopping || stopping->seconds() < 2);) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0) break;
    std::error_code absent;
    const bool counts = std::filesystem::exists(folder / "counters", absent);
    options.follow(log.take(), counts ? read_counters(folder)[0] : 0);
    if (!options.stop.stop_requested() || stopping) continue;
    stopping.emplace();
    kill(-child, SIGTERM);
  }
  if (stopping) kill(-child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return ending_of(status);
}

}  // namespace

Capture watch(const Path& folder, const WatchOptions& options) {
  namespace fs = std::filesystem;
  const Path library = options.installation.modules() / "watch.so";
  if (!fs::exists(library))
    throw Unavailable(
        "this Lockstep cannot watch programs; build it with CUDA 12.4 or newer and its CUPTI");
  Environment variables = options.variables;
  variables.merge(inherited_variables());
  if (variables.contains("CUDA_INJECTION64_PATH"))
    throw Unavailable("CUDA_INJECTION64_PATH is set, so another tool is watching already");
  Environment recorded = variables;
  std::erase_if(recorded, [](const auto& entry) { return !decides_results(entry.first); });
  Environment environment = recorded;
  environment.insert(
      {{"host", host_environment().at("host")}, {"program", join(options.command, " ")}});
  const Settings& settings = options.settings;
  nlohmann::json manifest{
      {"format", format_version},
      {"check", settings.check},
      {"jit", settings.jit},
      {"all", settings.all},
      {"timeout", settings.timeout},
      {"max_size", settings.max_size},
      {"keep", settings.keep},
      {"command", options.command},
      {"directory", options.directory.empty() ? fs::current_path() : options.directory},
      {"variables", recorded},
      {"environment", environment}};

  const auto refuse = [&](const std::string& cause) {
    return InputError(fmt::format("cannot write the capture {}: {}", folder.string(), cause));
  };
  std::optional<PrintLog> log;
  if (options.follow) log.emplace();
  std::error_code error;
  const bool made = fs::create_directory(folder, error);
  if (error || !fs::is_empty(folder, error))
    throw refuse(error ? error.message() : "it exists, and is not an empty folder");
  variables.insert_or_assign("LOCKSTEP_WATCH", fs::absolute(folder));
  variables.emplace("CUDA_INJECTION64_PATH", library);
  pid_t child = -1;
  try {
    try {
      write_file(folder / "counters", std::string(sizeof(Counters), '\0'));
      write_manifest(folder, manifest);
    } catch (const InputError& cause) {
      throw refuse(cause.what());
    }
    child = start(options, variables, log ? &*log : nullptr);
  } catch (const InputError&) {
    for (const Path& file : files_of(folder)) fs::remove(file);
    if (made) fs::remove(folder);
    throw;
  }
  const Ending ending = log ? follow(child, folder, options, *log) : wait_for(child, options);

  manifest["outlived"] = is_still_watched(folder);
  const Counters counters = read_counters(folder);
  fs::remove(folder / "counters");
  if (counters[2] != 0) {
    throw refuse(fmt::format("{}; it holds the steps up to then, and the program {}",
                             std::strerror(static_cast<int>(counters[2])), ending.how));
  }
  manifest["files"] = nlohmann::json::object();
  for (const Path& file : files_of(folder)) {
    const auto size = static_cast<Index>(fs::file_size(file));
    if (file.extension() == ".events" || file.extension() == ".data")
      manifest["files"][file.filename()] = {size, checksum_of(file, size)};
  }
  manifest.update(
      {{"status", ending.status}, {"ending", ending.how}, {"sites", find_sites(folder)}});
  write_manifest(folder, manifest);
  return open_capture(folder, false);
}

StepRanges parse_steps(const std::string& text, const std::string& option) {
  StepRanges ranges;
  for (const std::string& item : split(text, ',')) {
    const Names ends = split(item, '-');
    const Index first = parse_integer(ends.front()).value_or(0);
    const Index last = parse_integer(ends.back()).value_or(0);
    if (ends.size() > 2 || first < 1 || last < first)
      throw InputError(
          fmt::format("{} {}: give steps from 1, as in 137 or 130-140,152", option, text));
    ranges.emplace_back(first, last);
  }
  return ranges;
}

std::string recapture_command(const Capture& capture, const StepRanges& keep, Path folder) {
  Names words;
  for (const auto& [name, value] : capture.variables) {
    const char* now = std::getenv(name.c_str());
    if (decides_results(name) && (!now || now != value))
      words.push_back(fmt::format("{}={}", name, shell_word(value)));
  }
  StepRanges all = capture.settings.keep;
  all.insert(all.end(), keep.begin(), keep.end());
  std::string options;
  if (capture.settings.timeout != Settings().timeout)
    options += fmt::format(" --timeout {}", capture.settings.timeout);
  if (capture.settings.max_size != Settings().max_size)
    options += fmt::format(" --max-size {}", capture.settings.max_size);
  Names ranges;
  for (const auto& [first, last] : all)
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  const bool elsewhere = capture.directory != std::filesystem::current_path();
  if (folder.empty()) folder = (capture.folder / "").parent_path().string() + "-2";
  if (elsewhere) folder = std::filesystem::absolute(folder);
  words.push_back(fmt::format("lockstep capture -o {}{} --keep {} --", shell_word(folder), options,
                              join(ranges, ",")));
  for (const std::string& word : capture.command) words.push_back(shell_word(word));
  const std::string line = join(words, " ");
  return elsewhere ? fmt::format("(cd {} && {})", shell_word(capture.directory), line) : line;
}

}  // namespace lockstep::capture
