#include "core/worker/process.hpp"

#include <csignal>
#include <cstring>
#include <thread>

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/error.hpp"
#include "core/stopwatch.hpp"

namespace lockstep {
namespace {

std::optional<std::string> oom_kills() { return kernel_figure("/proc/vmstat", "oom_kill"); }

/// Leaves the child unreaped, so that its number still names its process group.
bool has_exited(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

Process::Process(const Names& command, const Descriptor& stream)
    : oom_kills_at_start_(oom_kills()) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, stream.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, stream.get(), STDOUT_FILENO);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawn(&pid_, command.at(0).c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Unavailable(fmt::format("cannot start {}: {}", command[0], std::strerror(error)));
  }
}

Process::Ending Process::end(double grace_seconds) {
  if (pid_ < 0) return ending_;
  for (const Stopwatch waited; !has_exited(pid_) && waited.seconds() < grace_seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const bool by_itself = has_exited(pid_);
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
    ending_.how = fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  return ending_;
}

}  // namespace lockstep
