#pragma once

#include "core/stages/declarations.hpp"

namespace lockstep::ct {

/// The shape rule of an iterative reconstruction.
Derivation derive_iterative(const InputSpecs& inputs, const Parameters& parameters);

/// The shape rule of sirt and sart.
Derivation derive_by_rows(const InputSpecs& inputs, const Parameters& parameters);

/// Whether each row sees only its own slice, by a result of derive_iterative.
inline bool is_planar(const Derivation& derived) { return derived.mixed_axes.size() == 2; }

/// How to cut a problem whose rows each see their own slice; nothing if they decide together when
/// to stop, or if its start or its mask has the slices along several axes.
std::optional<Split> split_by_rows(const InputSpecs& inputs, const Parameters& parameters);

/// Gives a stage the ports and parameters that all iterative reconstructions share.
StageDeclaration iterative_reconstruction(StageDeclaration stage, const Solver& solver);

/// The state of a method that updates the volume from subsets of the views, with a default number
/// of `iterations`.
Solver row_action_solver(Index iterations);

/// The parameters `relaxation` and `subsets`.
ParameterDeclaration relaxation();
ParameterDeclaration subsets();
StageExample iterative_example(Draw& draw);
StageExample any_projector_example(Draw& draw);
StageExample subsets_example(Draw& draw);

}  // namespace lockstep::ct
