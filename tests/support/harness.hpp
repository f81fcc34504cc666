#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/verify/compare/compare.hpp"
#include "tests/support/arrays.hpp"

// What most tests need. They run in the root of the source tree.
namespace lockstep::test {

using Path = std::filesystem::path;

inline const std::string ct_parallel = "data/pipelines/ct-parallel.toml";
inline const std::string ct_plain = "data/pipelines/ct-plain.toml";

inline const std::string small_scan = "scan=sample:ct-parallel-60x2x65";

/// A backend in this process: cpu, cpu64, cuda, reordered or reordered:KIND:FAULT.
std::unique_ptr<Backend> open_here(const std::string& name);

/// The reordered backend, with that KIND:FAULT, as a `worker:` backend.
std::string test_worker(const std::string& defect = "");

/// The library of tests/support/faulty_plugin.cpp.
std::string faulty_plugin();

Report compare_here(const Plan& plan, const std::string& backend,
                    const std::string& reference = "cpu64");

/// The ids of the stages whose verdict is neither identical nor rounding.
Names stages_blamed(const Report& report);

/// These mark the test as skipped, or as failed where LOCKSTEP_REQUIRE_GPU or CI is set, and
/// return false, if the backend or the real data is missing.
[[nodiscard]] bool have_backend(const std::string& name);
[[nodiscard]] bool have_data();

std::string data_file(const std::string& name);

Array load(const std::string& location);
void save(const Path& file, const Array& array);
std::string read_text(const Path& file);

/// A temporary folder.
class Folder {
 public:
  std::string operator/(const std::string& name) const { return folder_.path() / name; }
  [[nodiscard]] std::string write(const std::string& name, const std::string& text) const;

  /// Sorted, hidden ones included.
  [[nodiscard]] Names files() const;

 private:
  TemporaryFolder folder_;
};

/// Saves the sample, at 120 views of 3 rows of 96 columns. Returns NAME=PATH for each part.
Names save_small_scan(const Folder& folder);

/// A fault of the reordered backend, and the stage of ct-parallel.toml that has it.
struct PlantedDefect {
  std::string id;
  std::string defect;
};

std::vector<PlantedDefect> planted_defects();

/// Letters, digits and underscores, as test names must be.
std::string test_name(std::string text);

/// The message of the exception that `work` throws.
template <class Error = InputError, class Work>
std::string refusal(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace lockstep::test
