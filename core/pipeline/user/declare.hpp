#pragma once

#include <string>

#include "core/pipeline/setting.hpp"
#include "core/stage/declaration.hpp"

namespace lockstep::user {

/// The keys that describe one launch of a kernel.
Names launch_keys();

/// The keys that describe the code of a `kernel` or a `plugin` stage.
Names code_keys(const std::string& kind);

/// Whether a stage has a key of that name already, so that no input or parameter may take it.
bool is_reserved(const std::string& name);

/// Throws, at `where`, unless the name suits a buffer or, with `is_key`, an input or a parameter.
void check_own_name(const std::string& name, const Setting& where, bool is_key);

/// `table` holds the stage's code_keys. Its file is read when the stage's shapes are first derived.
Declared declare(const std::string& kind, Setting table);

/// The parameters of what a user's stage is checked against.
Parameters reference_parameters(const ReferenceSpec& reference_spec, const Parameters& own);

}  // namespace lockstep::user
