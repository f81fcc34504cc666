#pragma once

#include <optional>
#include <string>

#include "core/pipeline/pipeline.hpp"
#include "core/verify/compare/sampler.hpp"
#include "core/verify/diagnose/diagnosis.hpp"
#include "core/verify/selftest.hpp"

namespace lockstep {

struct Arguments {
  std::string command;
  std::string subject;  ///< The pipeline, data file or stage kind.
  Overrides overrides;
  Names backends;  ///< Empty if none was named.
  std::string reference = "cpu64";
  double timeout = 60;
  bool require_identical = false;
  Index repeats = usual_repeats;
  bool drift = false;
  std::string stage;
  double budget = diagnose::usual_budget;
  std::string reproducer;
  std::string output;
  Names save;
  std::optional<Index> memory;
  std::optional<Index> gpu_memory;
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
  std::string other;  ///< The second file of `diff` or `convert`.
  Names also_good;
  std::optional<double> tolerance;
  std::string binary;
  selftest::Schedule schedule;
  bool markdown = false;
  bool compare = false;
  bool trust = false;
  std::string screenshot;
  Names program;  ///< The command that `check` or `capture` runs.
  bool jit = false;
  bool all = false;
  Names keep;
  Names buffers;
  bool rerun = false;
  std::optional<Index> launch;
  std::string good;
  Names items;  ///< The files, folders and globs of a batch.
  std::string list;
  std::string table;
  std::string each;
  bool dry_run = false;
  bool redo = false;
  bool overwrite = false;
  std::string csv;

  /// The backend of a command that takes only one.
  [[nodiscard]] std::string backend_or(const std::string& usual) const {
    return backends.empty() ? usual : backends.front();
  }
};

/// Finds the program's installation, and points the libraries at the files that it bundles for
/// them.
Installation use_installation();

/// These give nothing if help or the version was asked for and printed. They throw InputError for
/// bad usage.
std::optional<Arguments> parse_command_line(int argc, char** argv);
std::optional<Arguments> parse_mpi_line(int argc, char** argv);
std::optional<Arguments> parse_window_line(int argc, char** argv);

}  // namespace lockstep
