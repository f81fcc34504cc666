#pragma once

#include "core/verify/capture/values.hpp"
#include "core/verify/compare/side.hpp"

namespace lockstep::capture {

struct ReplayOptions {
  std::string backend;
  BackendOpener open;
  BufferHints hints;
  diff::Rules rules;
  std::optional<Index> launch;  ///< The only launch to run, if one is given.
};

/// Runs each launch that can be on its recorded inputs, and holds it to its recorded results.
Report replay(const Capture& capture, const ReplayOptions& options, const Monitor& monitor);

}  // namespace lockstep::capture
