#pragma once

#include <string>

#include "core/pipeline/pipeline.hpp"

// A pipeline's comments, which the TOML parser drops and saving must not lose.
namespace lockstep {

/// Gives the pipeline, and each of its stages, those in the text that it was parsed from.
void read_comments(Pipeline& pipeline, const std::string& text);

/// Puts each with the line of its key, or else above all the lines. A line holds a whole entry.
std::string with_comments(const std::string& lines, const std::vector<Comment>& comments);

}  // namespace lockstep
