#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/verify/capture/capture.hpp"

// The files that the watcher writes for each process. These functions throw if one is damaged.
namespace lockstep::capture {

/// Unpacks each event's line.
void for_each_event(std::string_view rest, const std::function<void(const std::string&)>& take);

/// Adds a process's steps to a capture. `sites` is that of its manifest.
void read_events(Capture& capture, Index process, std::string_view events, const Path& data,
                 const nlohmann::json& sites);

}  // namespace lockstep::capture
