#pragma once

#include <vector>

#include "core/pipeline/setting.hpp"
#include "core/stage/declaration.hpp"

// From what a pipeline says of a user's code to a Program.
namespace lockstep::user {

/// Where a stage's table first names a buffer, which is where it describes it.
struct Mention {
  std::string name;
  Buffer::Role role;
  Setting entry;
};

std::vector<Mention> mentioned_buffers(const Setting& stage);

/// The inputs' specs in the types that the code takes them in.
InputSpecs as_taken(const std::vector<Mention>& buffers, InputSpecs inputs);

/// Works out every buffer, and a kernel's launches. `expected` are the specs of the reference's
/// outputs, if it has any; the first results take their shapes from them.
Program bind_program(const Setting& stage, bool kernel, const InputSpecs& inputs,
                     const Parameters& parameters, const std::vector<ArraySpec>& expected);

}  // namespace lockstep::user
