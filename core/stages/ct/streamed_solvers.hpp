#pragma once

#include "core/stage/declaration.hpp"

// The iterative reconstructions for arrays that no backend has room for (docs/scale.md). They
// follow the stages' definitions, and the tests hold them to each backend's own solvers.
namespace lockstep::ct {

/// The methods of sirt and sart, of osem, of ct_cgls and of ct_tv. `derived` is from
/// derive_iterative.
Streaming streamed_sart(const InputSpecs& inputs, const Parameters& parameters,
                        const Derivation& derived);
Streaming streamed_osem(const InputSpecs& inputs, const Parameters& parameters,
                        const Derivation& derived);
Streaming streamed_cgls(const InputSpecs& inputs, const Parameters& parameters,
                        const Derivation& derived);
Streaming streamed_tv(const InputSpecs& inputs, const Parameters& parameters,
                      const Derivation& derived);

}  // namespace lockstep::ct
