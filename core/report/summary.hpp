#pragma once

#include <string>

#include "core/io/file.hpp"

namespace lockstep::io {

/// What `lockstep info` prints: the arrays in a file, and which of them form a scan.
std::string summarize(const FileContents& contents);
std::string summary_json(const FileContents& contents);

}  // namespace lockstep::io
