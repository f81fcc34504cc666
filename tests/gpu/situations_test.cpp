// Runs the commands of docs/situations.md, and looks for each line that it shows of their output.

#include <fmt/format.h>

#include "tests/support/program.hpp"

namespace lockstep::test {
namespace {

struct Transcript {
  std::string command;
  Names shown;
};

std::vector<Transcript> transcripts_under(const std::string& heading) {
  std::vector<Transcript> found;
  bool in_section = false;
  bool in_block = false;
  for (const std::string& line : split(read_text("docs/situations.md"), '\n')) {
    if (line.starts_with("## ")) in_section = line.starts_with("## " + heading);
    if (line.starts_with("```")) {
      in_block = in_section && line == "```console";
    } else if (in_block && line.starts_with("$ ")) {
      found.push_back({line.substr(2), {}});
    } else if (in_block && !line.empty()) {
      found.back().shown.push_back(line);
    }
  }
  return found;
}

/// The line as a pattern, in which ... is anything on one line and all runs of spaces are alike.
std::string pattern_of(std::string_view line) {
  std::string pattern;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.substr(i).starts_with("...")) {
      pattern += "[^\n]*";
      i += 2;
    } else if (line[i] == ' ') {
      pattern += " *";
    } else {
      pattern += fmt::format("[{}]", line[i]);
    }
  }
  return pattern;
}

void follow(const std::string& heading) {
  const Folder folder;
  for (const char* name : {"data", "include"})
    std::filesystem::create_symlink(std::filesystem::absolute(name), folder / name);
  const std::vector<Transcript> transcripts = transcripts_under(heading);
  ASSERT_FALSE(transcripts.empty());
  for (const auto& [command, shown] : transcripts) {
    const Outcome outcome = shell(": \"${OLD_WORKER:=lockstep-worker}\"; " + command, folder / "");
    SCOPED_TRACE(fmt::format("{}\n{}{}", command, outcome.out, outcome.err));
    const std::size_t remark = command.rfind("# exits ");
    EXPECT_EQ(outcome.status, remark == std::string::npos ? 0 : command.back() - '0');
    for (const std::string& line : shown)
      EXPECT_TRUE(
          testing::Value(outcome.out + outcome.err, testing::ContainsRegex(pattern_of(line))))
          << line;
  }
}

class SituationOnGpu : public testing::TestWithParam<int> {};

TEST_P(SituationOnGpu, GoesAsTheManualSays) {
  if (!have_backend("cuda")) return;
  for (const char* program : {"nvcc", "cuobjdump"}) {
    if (!find_cuda_program(program)) GTEST_SKIP() << "it needs " << program;
  }
  follow(fmt::format("{}. ", GetParam()));
}

INSTANTIATE_TEST_SUITE_P(, SituationOnGpu, testing::Range(1, 6));

TEST(Situation, WithNoGpuGoesAsTheManualSays) { follow("With no GPU"); }

}  // namespace
}  // namespace lockstep::test
