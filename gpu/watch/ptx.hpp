#pragma once

#include "gpu/watch/image.hpp"

namespace lockstep::watch {

/// The text of a kernel's definition; empty if the PTX has none.
std::string_view kernel_body(std::string_view ptx, const std::string& symbol);

std::optional<CodeFacts> ptx_facts(std::string_view ptx, const std::string& symbol);

/// Whether a symbol is a string, a table or an empty object that the compiler or CCCL put there.
bool is_literal(std::string_view symbol);

/// Whether a function of the driver does something that a rerun would do twice.
bool has_effects(std::string_view function);

bool allocates(std::string_view function);

/// Whether a function launches kernels from the device.
bool starts_kernels(std::string_view function);

}  // namespace lockstep::watch
