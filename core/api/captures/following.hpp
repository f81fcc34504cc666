#pragma once

#include "core/api/captures/listing.hpp"

// Runs `check` or `capture` for a caller that has no terminal to give the program.
namespace lockstep::api {

struct FollowRequest {
  Names command;
  Environment variables;  ///< They are added to our own.
  Path directory;
  capture::Settings settings;
  Path output;  ///< The capture's folder. `check` has none.
};

/// Splits a command at its blanks, with a shell's quotes and backslashes. Its first words may set
/// variables, as in NAME=VALUE. Throws InputError for what only a shell could do.
FollowRequest parse_command(std::string_view line);

/// Throws InputError if the program or its folder is missing, or if the output holds anything.
void require_runnable(const FollowRequest& request);

/// Gives the context the program's output and its number of steps. A request to stop ends the
/// program, and its steps up to then are returned. If it took none, this leaves no folder behind,
/// and throws Unavailable with the cause, or Cancelled.
OpenCaptures follow_program(const Context& context, const FollowRequest& request);

}  // namespace lockstep::api
