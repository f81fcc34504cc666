#pragma once

#include "python/src/arrays.hpp"

namespace lockstep::python {

void bind_batch(nb::module_& module);

}  // namespace lockstep::python
