#pragma once

#include <vector>

#include "core/stages/declarations.hpp"

namespace lockstep::primitives {

ParameterDeclaration axis_parameter();

/// Whether the operation is min or max, which picks an element and does not round.
bool selects(const Parameters& parameters);

/// Only min and max can be split, since a GPU may order a sum by the shape of the array.
std::vector<Split> splits_between_lines(const ArraySpec& spec, const Parameters& parameters);

/// Random rows or columns of up to `longest` elements, with one of the operations.
StageExample lines_example(Draw& draw, const Names& operations, Index longest);

}  // namespace lockstep::primitives
