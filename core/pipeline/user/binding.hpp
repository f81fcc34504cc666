#pragma once

#include <vector>

#include "core/pipeline/setting.hpp"
#include "core/stage/declaration.hpp"

// These functions turn a pipeline's description of a user's code into a Program.
namespace lockstep::user {

/// The first entry of a stage's table that names a buffer. That entry describes the buffer.
struct BufferDefinition {
  std::string name;
  Buffer::Role role;
  Setting entry;
};

std::vector<BufferDefinition> buffer_definitions(const Setting& stage);

/// The inputs' specs, converted to the types that the code takes.
InputSpecs as_taken(const std::vector<BufferDefinition>& buffers, InputSpecs inputs);

/// Works out every buffer, and a kernel's launches. `expected` holds the specs of the reference's
/// outputs, if there are any, and the first results take their shapes from those.
Program bind_program(const Setting& stage, bool kernel, const InputSpecs& inputs,
                     const Parameters& parameters, const std::vector<ArraySpec>& expected);

}  // namespace lockstep::user
