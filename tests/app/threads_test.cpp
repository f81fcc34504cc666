#include <fmt/format.h>

#include "tests/support/arrays.hpp"
#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// What libgomp says of its own settings as it loads.
std::string settings_of(const std::string& program, const std::string& shell_setup) {
  return RunningProgram(program, {"--help"}, shell_setup + "; export OMP_DISPLAY_ENV=verbose")
      .wait()
      .err;
}

TEST(Threads, SleepWhenIdleUnlessTheUserSaysOtherwise) {
  const std::string never_spins = "GOMP_SPINCOUNT = '0'";
  for (const char* program : {"lockstep", "lockstep-worker", "lockstep-gui", "lockstep-mpi"}) {
    if (!std::filesystem::exists(installation().programs() / program)) continue;
    EXPECT_THAT(settings_of(program, "unset OMP_WAIT_POLICY"), HasSubstr(never_spins)) << program;
    EXPECT_THAT(settings_of(program, "export OMP_WAIT_POLICY=active"), Not(HasSubstr(never_spins)))
        << program;
  }
}

TEST(Threads, OfAWorkerHaveEveryCoreWhateverBindingIsAsked) {
  for (const char* binding : {"OMP_PROC_BIND=true", "OMP_PLACES=cores", "GOMP_CPU_AFFINITY=0"}) {
    const Outcome outcome = cli({"doctor", "--backend", "cpu"},
                                fmt::format("unset OMP_NUM_THREADS; export {}", binding));
    EXPECT_THAT(outcome.out, testing::ContainsRegex("threads +" +
                                                    shell("env -u OMP_NUM_THREADS nproc", ".").out))
        << binding;
  }
}

}  // namespace
}  // namespace lockstep::test
