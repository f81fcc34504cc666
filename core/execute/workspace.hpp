#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/execute/pass.hpp"
#include "core/io/format.hpp"

namespace lockstep::execute {

using io::Path;

/// How far a pass has come.
struct Journal {
  int axis = 0;
  Shape offsets;  ///< Where the elements begin in each of its files.
  std::vector<Range> finished;
  TotalsByStage stage_totals;

  [[nodiscard]] std::string text() const;

  /// Takes in what `text` gave, line by line. A line that a kill cut short is left out.
  void read(const std::string& lines);
};

/// The folder in which an output grows until it is complete.
Path unfinished_folder(const Path& output);

/// The folder of an unfinished run's scratch files and journals (docs/scale.md).
class Workspace {
 public:
  explicit Workspace(Path folder) : folder_(std::move(folder)) {}

  /// One rank calls this, to keep other runs out. With `resume`, it keeps what is there, and
  /// throws InputError unless that is of the same job; otherwise it starts afresh.
  void claim(const std::string& job, bool resume, const Monitor& monitor);

  [[nodiscard]] const Path& folder() const { return folder_; }

  /// What is free on its disk, and what its own files take there already.
  [[nodiscard]] Index room() const;
  [[nodiscard]] Journal journal(const std::string& pass) const;
  void forget(const std::string& pass) const;

  /// Adds to the journal. Each process writes a file of its own.
  void note(const std::string& pass, int rank, const Journal& news);

 private:
  [[nodiscard]] std::vector<Path> journal_files(const std::string& pass) const;

  Path folder_;
  Descriptor lock_;
  std::mutex noting_;
};

}  // namespace lockstep::execute
