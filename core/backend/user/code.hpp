#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/stage/program.hpp"

// Reading users' files of code.
namespace lockstep::user {

/// The form of a kernel's file, by its ending; nothing for any other file.
std::optional<Code::Form> kernel_form(const std::filesystem::path& file);

/// Source gets the headers that it includes in quotes written in, so that it compiles anywhere.
/// Folders in the flags are relative to `base`. Throws InputError, also for `recorded` source
/// that would take in a header.
Code read_kernel(const std::filesystem::path& file, const Names& flags = {},
                 const std::filesystem::path& base = {}, bool recorded = false);

/// A fatbin with only its PTX, or only its machine code; empty if it has none. Given both, the
/// driver always takes the machine code. An `architecture` such as 90 leaves out the machine code
/// of other generations.
std::string fatbin_part(const std::string& fatbin, bool ptx, int architecture = 0);

/// The code's flags under a tuning.
Names tuned_flags(const Code& code, const Tuning& tuning);

/// The plugins that come with Lockstep are named "example:NAME".
constexpr std::string_view example_prefix = "example:";

/// Where a worker finds a plugin's file.
std::filesystem::path plugin_path(const std::string& file);

}  // namespace lockstep::user
