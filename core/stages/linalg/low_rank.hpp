#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::linalg {

/// How many of the leading axes make up the matrix's rows.
int row_axes(const ArraySpec& spec, const Parameters& parameters);

ArraySpec singular_values(Index count);

/// The shape rule of a low-rank stage whose outputs are `count` arrays like its input.
Derivation derive_low_rank(const InputSpecs& inputs, const Parameters& parameters,
                           std::size_t count);

/// Gives a low-rank stage its input and the parameter `frames`.
StageDeclaration on_a_matrix(StageDeclaration stage);

ArraySpec any_matrix(Draw& draw, Index longest, bool may_be_complex = true);

}  // namespace lockstep::linalg
