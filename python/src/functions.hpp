#pragma once

#include "core/api/local/function_stage.hpp"
#include "python/src/caller.hpp"

namespace lockstep::python {

/// Wraps `function(inputs, wanted)`. That takes a NumPy array and a Spec for each input, by port,
/// and the Spec of each result, and returns an Operand for each. It must outlive the wrapper.
api::ArrayFunction array_function(Caller& caller, nb::handle function);

/// Throws InputError.
DType dtype_named(const std::string& name);

void bind_functions(nb::module_& module);

}  // namespace lockstep::python
