#pragma once

#include "python/src/arrays.hpp"

namespace lockstep::python {

/// Binds the reading and writing of arrays and taps.
void bind_files(nb::module_& module);

}  // namespace lockstep::python
