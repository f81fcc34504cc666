#pragma once

#include <map>
#include <string>

#include "core/array/source.hpp"
#include "core/stage/backend.hpp"

namespace lockstep {

/// The least that a stage must read and make to give part of its first output. An empty Slab
/// stands for all of the inputs, whose shapes need not be known beforehand.
struct Slab {
  InputSpecs wholes;
  ArraySpec output;       ///< The whole output, not the slab's part.
  Parameters parameters;  ///< The parameters to run the slab with.
  std::map<std::string, Box> inputs;
  Box made;   ///< The box of the output that is computed, overlap included.
  Box valid;  ///< The part of `made` that agrees with a run on the whole.

  [[nodiscard]] bool is_empty() const { return inputs.empty(); }
  [[nodiscard]] bool is_whole() const { return made == whole_box(output); }
  [[nodiscard]] Region region() const;

  /// Tells a call on the slab's inputs where they and its output lie in the whole.
  void place(Call& call) const;
};

Slab whole_slab(const StageDeclaration& stage, const InputSpecs& wholes,
                const Parameters& parameters);

/// The slab is narrow along those axes of `wanted` that the stage declares splits or a band for,
/// and whole along the rest.
Slab slab_for(const StageDeclaration& stage, const InputSpecs& wholes, const Parameters& parameters,
              const Box& wanted);

/// Part of an array that is the box `held` of a whole, cut without leaving the backend.
Handle cut_out(Backend& backend, const Handle& array, const Box& held, const Box& wanted);

/// Reads only the picked indices of an array, and lays them side by side.
Array read_picks(const Source& source, const Picks& picks, const Monitor& monitor);

}  // namespace lockstep
