#pragma once

#include <optional>
#include <string>

#include "core/pipeline/pipeline.hpp"
#include "core/verify/compare/sampler.hpp"
#include "core/verify/selftest.hpp"

namespace lockstep {

inline constexpr const char* every_gpu = "cuda:all";

struct Arguments {
  std::string command;
  std::string subject;  ///< The pipeline, data file or stage kind.
  Overrides overrides;
  Names backends;  ///< Those that were asked for.
  std::string reference = "cpu64";
  double timeout = 60;
  bool require_identical = false;
  Index repeats = usual_repeats;
  std::string stage;
  std::string reproducer;
  std::string output;
  Names save;
  std::optional<Index> memory;
  bool resume = false;
  bool sample = false;  ///< Parts of the run are checked.
  SampleDesign sampling;
  std::string sweep;
  Names slices;
  std::string json;
  std::string html;
  std::string junit;
  std::optional<Index> max_size;
  std::string code;   ///< The pipeline whose code replaces a baseline's.
  std::string other;  ///< What is set beside the subject.
  Names also_good;
  std::optional<double> tolerance;
  std::string binary;
  selftest::Schedule schedule;
  bool markdown = false;
  bool compare = false;
  bool trust = false;
  std::string screenshot;

  [[nodiscard]] Names backends_or(const std::string& usual) const {
    return backends.empty() ? Names{usual} : backends;
  }

  /// For a command that takes one.
  [[nodiscard]] std::string backend_or(const std::string& usual) const {
    return backends.empty() ? usual : backends.front();
  }
};

/// Nothing if help or the version was asked for and printed. Throw InputError for bad usage.
std::optional<Arguments> parse_command_line(int argc, char** argv);
std::optional<Arguments> parse_team_line(int argc, char** argv);
std::optional<Arguments> parse_window_line(int argc, char** argv);

}  // namespace lockstep
