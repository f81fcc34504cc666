#pragma once

#include "core/api/context.hpp"
#include "python/src/arrays.hpp"

namespace lockstep::python {

/// A command's result, with the reports that its pages are made from.
struct Outcome {
  api::Result result;
  Reports reports;
  std::string title;
};

/// Binds the commands that work as the command line's do, in workers.
void bind_commands(nb::module_& module);

}  // namespace lockstep::python
