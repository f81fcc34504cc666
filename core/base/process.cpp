#include "core/base/process.hpp"

#include <csignal>
#include <cstring>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.hpp"
#include "core/base/stopwatch.hpp"

namespace lockstep {
namespace {

std::optional<std::string> oom_kills() { return kernel_figure("/proc/vmstat", "oom_kill"); }

/// A file rather than a pipe, so that a child which prints a lot never waits for a reader.
Descriptor make_log() {
  Descriptor log(memfd_create("lockstep-printed", MFD_CLOEXEC));
  if (!log || fcntl(log.get(), F_SETFL, O_APPEND) != 0)
    throw Unavailable("cannot start a program: " + system_message());
  return log;
}

}  // namespace

Names in_folder(const std::filesystem::path& folder, Names command) {
  if (!folder.empty())
    command.insert(command.begin(), {"/bin/sh", "-c", R"(cd -P "$0" && exec "$@")",
                                     std::filesystem::absolute(folder)});
  return command;
}

Process::Process(const Names& command, const Descriptor& stream,
                 const std::filesystem::path& folder)
    : printed_(make_log()), oom_kills_at_start_(oom_kills()) {
  std::vector<char*> arguments;
  const Names words = in_folder(folder, command);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (stream) posix_spawn_file_actions_adddup2(&actions, stream.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, (stream ? stream : printed_).get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, printed_.get(), STDERR_FILENO);

  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawn(&pid_, words.at(0).c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Unavailable(fmt::format("cannot start {}: {}", command[0], std::strerror(error)));
  }
}

bool Process::has_exited() const {
  // The child is left unreaped, so that its number still names its process group.
  siginfo_t info{};
  return pid_ < 0 || waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

std::string Process::take_printed() {
  struct stat status{};
  if (fstat(printed_.get(), &status) != 0 || status.st_size <= taken_) return "";
  std::string text(status.st_size - taken_, '\0');
  text.resize(std::max<ssize_t>(0, pread(printed_.get(), text.data(), text.size(), taken_)));
  taken_ += std::ssize(text);
  fallocate(printed_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, taken_);
  return text;
}

Process::Ending Process::end(double grace_seconds) {
  if (pid_ < 0) return ending_;
  for (const Stopwatch waited; !has_exited() && waited.seconds() < grace_seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const bool by_itself = has_exited();
  kill(-pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;

  // A shell reports a command's fatal signal as 128 plus its number.
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
  if (!by_itself) {
    ending_.how = "closed its connection";
  } else if (signal > 0 && signal < SIGRTMIN) {
    ending_.how = fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
    ending_.out_of_memory = signal == SIGKILL && oom_kills() != oom_kills_at_start_;
  } else {
    ending_.how = fmt::format("exited with status {}", ending_.status.emplace(WEXITSTATUS(status)));
  }
  return ending_;
}

Finished run_to_end(const Names& command, const std::filesystem::path& folder,
                    const Monitor& monitor) {
  Process process(command, Descriptor(), folder);
  while (!process.has_exited()) {
    monitor.report(0);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const int status = process.end(0).status.value_or(-1);
  return {status, process.take_printed()};
}

}  // namespace lockstep
