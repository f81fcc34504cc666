#pragma once

#include <string>

#include "core/pipeline/setting.hpp"
#include "core/stage/declaration.hpp"

namespace lockstep::user {

/// The keys that describe one launch of a kernel.
Names launch_keys();

/// The keys that describe the code of a `kernel` or a `plugin` stage.
Names code_keys(const std::string& kind);

/// Whether stages already have a key of that name, so that no input or parameter may use it.
bool is_reserved(const std::string& name);

/// Throws InputError at `where` unless the name is valid for a buffer or, with `is_key`, for an
/// input or a parameter.
void check_own_name(const std::string& name, const Setting& where, bool is_key);

/// Declares a kernel or plugin stage from `table`, which holds its code_keys. The code's file is
/// read when the stage's shapes are first derived.
Declared declare(const std::string& kind, Setting table);

/// The parameters of the reference stage that a user's stage is checked against.
Parameters reference_parameters(const ReferenceSpec& reference_spec, const Parameters& own);

}  // namespace lockstep::user
