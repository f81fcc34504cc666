#include <fmt/format.h>

#include "core/stages/run_call.hpp"
#include "tests/app/scale.hpp"
#include "tests/support/arrays.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Ranks : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (std::filesystem::exists(installation().programs() / "lockstep-mpi")) return;
    if (std::getenv("CI")) FAIL() << "lockstep-mpi was not built";
    GTEST_SKIP() << "lockstep-mpi was not built";
  }

  /// A rank for each backend.
  Outcome run_on(const Names& backends, const std::string& more = "") {
    Names ranks;
    for (const std::string& backend : backends) {
      ranks.push_back(fmt::format("-n 1 lockstep-mpi {} -o {} --backend {} {}",
                                  join(tall_scan("run"), " "), shell_word(folder_ / "out.h5"),
                                  shell_word(backend), more));
    }
    return shell("mpirun --allow-run-as-root --oversubscribe " + join(ranks, " : "), ".");
  }

  void expect_the_result_of_one_process(const std::string& backend) {
    EXPECT_THAT(folder_.files(), ElementsAre("out.h5"));
    const Folder other;
    cli(tall_scan("run") + Names{"-o", other / "whole.h5", "--backend", backend});
    EXPECT_TRUE(same_bits(load(folder_ / "out.h5"), load(other / "whole.h5")));
  }

  Folder folder_;
};

TEST_P(Ranks, GiveTheResultOfOneProcess) {
  if (!have_backend(GetParam())) return;
  for (const int count : {1, 2, 3}) {
    const Outcome outcome = run_on(Names(count, GetParam()));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    if (count > 1) {
      EXPECT_THAT(outcome.out, HasSubstr(fmt::format("by {} workers", count)));
    }
    expect_the_result_of_one_process(GetParam());
  }
}

INSTANTIATE_TEST_SUITE_P(, Ranks, testing::Values("cpu", "cuda"),
                         [](const auto& of) { return of.param; });

using FailingRank = Ranks;

TEST_F(FailingRank, EndsTheJobWhichOtherRanksResume) {
  const Outcome failed = run_on({test_worker(), test_worker("backproject:crash")});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err, testing::ContainsRegex("rank 1 on .*: stage 'recon'"));
  EXPECT_THAT(folder_.files(), ElementsAre("out.h5.unfinished"));
  const Outcome resumed = run_on(Names(3, test_worker()), "--resume");
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_THAT(resumed.out, HasSubstr("center: whole; done before"));
  expect_the_result_of_one_process(test_worker());
}

}  // namespace
}  // namespace lockstep::test
