#pragma once

#include "core/api/local/lent.hpp"

namespace lockstep::api {

/// Gives the caller's memory, at the venue, for the result with that index.
using Allocator = std::function<void*(std::size_t result, const ArraySpec& spec)>;

/// A stage's parameters, by name, as the command line would spell them.
using Spellings = std::map<std::string, std::string>;

/// Reads them. Throws InputError.
StageDefinition define_stage(const std::string& kind, const Spellings& parameters);

/// A pipeline of one built-in stage, with an input for each of the ports that `inputs` names.
Pipeline one_stage(const std::string& kind, const Spellings& parameters, const LentInputs& inputs,
                   Session& session, const Venue& venue);

/// Whether the pipeline has a kernel or a plugin, which may crash and so runs only in a worker.
bool needs_worker(const Pipeline& pipeline);

/// Runs a plan on `inputs` in this process, and puts its targets where `allocate` says. On a GPU
/// the work may still be queued on return. Its end is returned if any input has an owner.
std::shared_ptr<const Completion> run_here(const Context& context, Session& session,
                                           const Venue& venue, const Plan& plan,
                                           const LentInputs& inputs, const Allocator& allocate);

}  // namespace lockstep::api
