#pragma once

#include "python/src/arrays.hpp"

namespace lockstep::python {

/// Binds the stages and operators that run in this process.
void bind_local(nb::module_& module);

}  // namespace lockstep::python
