#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/verify/reproduce/cuda_program.hpp"

// These functions write the text files of a reproducer's folder.
namespace lockstep::reproduce {

/// A pipeline of only the failing stage, which reads the folder's arrays.
struct OneStage {
  std::string toml;
  std::map<std::string, std::filesystem::path>
      plugins;            ///< The libraries to copy, by their new names.
  std::string code_file;  ///< The file name to give a kernel's code.
};

OneStage one_stage_pipeline(const diagnose::FailingCase& failing_case);

std::string environment_text(const Report& report);

/// Drafts a bug report in Markdown. `command` reproduces the failure.
std::string bug_report(const diagnose::Diagnosis& diagnosis,
                       const diagnose::FailingCase& failing_case, const std::string& command,
                       const std::string& account, const Names& files);

}  // namespace lockstep::reproduce
