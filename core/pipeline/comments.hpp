#pragma once

#include <string>

#include "core/pipeline/pipeline.hpp"

// These functions keep a pipeline's comments, which the TOML parser drops and saving must not lose.
namespace lockstep {

/// Attaches the comments in `text`, from which the pipeline was parsed, to it and to its stages.
void read_comments(Pipeline& pipeline, const std::string& text);

/// Puts each comment back at the line of its key, or at the top if that key has gone. Each of
/// `lines` must hold a whole entry.
std::string with_comments(const std::string& lines, const std::vector<Comment>& comments);

}  // namespace lockstep
