#pragma once

#include <optional>
#include <string>

#include "core/compare/compare.hpp"
#include "core/pipeline/pipeline.hpp"

namespace lockstep {

struct Arguments {
  std::string command;
  std::string subject;  ///< The pipeline, data file or stage kind.
  Overrides overrides;
  std::string backend;  ///< Empty unless one was asked for.
  std::string reference = "cpu64";
  double timeout = 60;
  bool require_identical = false;
  Index repeats = usual_repeats;
  std::string stage;
  std::string reproducer;
  std::string output;
  Names save;
  std::string json;
  bool markdown = false;
  bool compare = false;
  bool trust = false;
  std::string screenshot;
};

/// Nothing if help or the version was asked for and printed. Throw InputError for bad usage.
std::optional<Arguments> parse_command_line(int argc, char** argv);
std::optional<Arguments> parse_window_line(int argc, char** argv);

}  // namespace lockstep
