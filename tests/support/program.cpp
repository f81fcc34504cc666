#include "tests/support/program.hpp"

#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/arrays.hpp"

namespace lockstep::test {

RunningProgram::RunningProgram(const std::string& name, const Names& arguments,
                               const std::string& shell_setup) {
  Names words{"/bin/sh", "-c", shell_setup + R"(; exec "$@" >"$0/out" 2>"$0/err")", streams_ / "",
              installation().programs() / name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  if (posix_spawn(&pid_, words[0].c_str(), nullptr, nullptr, pointers.data(), environ) != 0) {
    throw std::runtime_error("cannot start " + name);
  }
}

Outcome RunningProgram::wait() {
  int status = 0;
  waitpid(pid_, &status, 0);
  Outcome outcome{WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
                  read_text(streams_ / "out"), read_text(streams_ / "err")};
  // A sanitizer's exit status may be the one that the test expects, or a worker's, which is unseen.
  EXPECT_THAT(outcome.err, testing::Not(testing::ContainsRegex("Sanitizer|runtime error")));
  return outcome;
}

Outcome cli(const Names& arguments, const std::string& shell_setup) {
  return RunningProgram("lockstep", arguments, shell_setup).wait();
}

Outcome cli_within(Index bytes, const Names& arguments) {
  // Linux counts a parent's memory into its child's peak, so a small parent must measure it.
  const Folder folder;
  Names words{"--quiet", "--format=%M", "--output", folder / "kib",
              installation().programs() / "lockstep"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  Outcome outcome = RunningProgram("/usr/bin/time", words).wait();
  // A sanitizer's own memory counts as the program's.
  EXPECT_TRUE(LOCKSTEP_SANITIZED || 1024 * std::stoll(read_text(folder / "kib")) < bytes)
      << read_text(folder / "kib") << " KiB for " << join(arguments, " ");
  return outcome;
}

Outcome shell(const std::string& script, const std::string& folder) {
  return RunningProgram("/bin/sh", {"-c", script},
                        fmt::format("cd {}; export PATH={}:$PATH", shell_word(folder),
                                    shell_word(installation().programs())))
      .wait();
}

std::string python(const std::string& program, const std::string& folder) {
  const Outcome outcome = shell("/usr/bin/python3 -c " + shell_word(program), folder);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

Names disagreements(const std::string& report) {
  Names found;
  const auto document = nlohmann::json::parse(report);
  for (const auto& stage : document["stages"]) {
    const std::string verdict = stage.value("mismatch", stage.value("verdict", ""));
    if (verdict == "identical" || verdict == "rounding") continue;
    Names words{stage.value("id", ""), verdict};
    if (stage.contains("iteration")) words[0] += fmt::format("[{}]", stage.value("iteration", 0));
    if (stage.contains("wrong")) words.push_back(stage.value("wrong", ""));
    found.push_back(join(words, " "));
  }
  return found;
}

Names with_option(Names arguments, const std::string& flag, const Names& values) {
  for (const std::string& value : values) arguments.insert(arguments.end(), {flag, value});
  return arguments;
}

std::vector<pid_t> processes_with(const std::string& text) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = parse_integer(entry.path().filename().string());
    if (pid && read_text(entry.path() / "cmdline").find(text) != std::string::npos) {
      found.push_back(static_cast<pid_t>(*pid));
    }
  }
  return found;
}

bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 6000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace lockstep::test
