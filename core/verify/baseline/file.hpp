#pragma once

#include "core/io/hdf5_object.hpp"
#include "core/verify/baseline/baseline.hpp"

// A baseline in HDF5 (docs/baselines.md).
namespace lockstep::io {

bool is_baseline(const Path& file);

/// Throws InputError for a file that is no baseline, damaged or too new. An array is held to its
/// checksum when it is read.
baseline::Baseline open_baseline(const Path& file);

/// Opens a baseline as a file of arrays, where a stage's id names its first output.
FileContents baseline_contents(const Path& file, const std::string& dataset);

/// Writes a baseline. Its functions throw InputError with the cause alone, and no path.
class BaselineWriter {
 public:
  explicit BaselineWriter(const Path& file);

  void add_input(const std::string& key, const Source& array, const Monitor& monitor);
  void add_output(const std::string& key, const Source& array, const Monitor& monitor);

  /// Writes all but the arrays.
  void finish(const baseline::Baseline& baseline);

 private:
  hdf5::Object root_;
};

}  // namespace lockstep::io
