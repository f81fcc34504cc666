#pragma once

#include <vector>

#include "core/stages/declarations.hpp"

namespace lockstep::primitives {

ParameterDeclaration axis_parameter();

/// Whether the operation is min or max, which picks an element and does not round.
bool selects(const Parameters& parameters);

/// The splits along every axis but the stage's own.
std::vector<Split> splits_between_lines(const ArraySpec& spec, const Parameters& parameters);

/// Random rows or columns of up to `longest` elements, with one of the operations.
StageExample lines_example(Draw& draw, const Names& operations, Index longest);

}  // namespace lockstep::primitives
