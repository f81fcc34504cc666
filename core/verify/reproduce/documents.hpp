#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/verify/reproduce/cuda_program.hpp"

// The texts of a reproducer's folder.
namespace lockstep::reproduce {

/// A pipeline of the one stage, on the folder's arrays.
struct OneStage {
  std::string toml;
  std::map<std::string, std::filesystem::path>
      plugins;            ///< The libraries to copy, by their new names.
  std::string code_file;  ///< The name that a kernel's code is to have.
};

OneStage one_stage_pipeline(const diagnose::FailingCase& failing_case);

std::string environment_text(const Report& report);

/// A draft of a bug report, in Markdown. `command` is what reproduces it.
std::string bug_report(const diagnose::Diagnosis& diagnosis,
                       const diagnose::FailingCase& failing_case, const std::string& command,
                       const std::string& account, const Names& files);

}  // namespace lockstep::reproduce
