#include "core/stages/ct/projector_choice.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/view_sampling.hpp"

namespace lockstep::ct {
namespace {

/// A scan with fewer views or columns keeps Joseph's projector. So does a slice that is much
/// narrower than the detector, since the Fourier grid follows the wider of the two.
constexpr Index least_for_fourier = 256;

/// What the Fourier pair needs that the geometry lacks, or null.
const char* lack_for_fourier(const ProjectionGeometry& geometry) {
  if (geometry.divergent || !geometry.planar) return "a parallel beam, with no tilt and no vectors";
  const Vec middle{static_cast<double>(geometry.width - 1) / 2,
                   static_cast<double>(geometry.height - 1) / 2, 0};
  for (const ViewVectors& view : geometry.views) {
    if (std::abs(view.across.dot(view.across) - 1) > 1e-12) return "voxels as large as the pixels";
    // Lines are periodic, so a shadow that lay further off would come round again.
    const double column = view.across.dot(middle - view.corner);
    if (column < -1 || column > static_cast<double>(geometry.columns))
      return "the volume's middle to fall on the detector in every view";
  }
  return nullptr;
}

}  // namespace

ParameterDeclaration projector_parameter(bool of_solver) {
  const char* pair =
      "The projector. fourier is for a parallel beam with voxels as large as the pixels, and is "
      "much faster on large slices.";
  const char* solver =
      "The projector, as in project. automatic is fourier where that applies, there are at "
      "least 256 views and columns, and a slice with its margin is at least half as wide as the "
      "detector.";
  return declare::added(
      of_solver ? declare::choice("projector", {"automatic", "joseph", "fourier"}, solver)
                : declare::choice("projector", {"joseph", "fourier"}, pair),
      "joseph");
}

bool takes_fourier_pair(const ProjectionGeometry& geometry, const Parameters& parameters) {
  if (!parameters.has("projector") || parameters.choice("projector") == "joseph") return false;
  const char* lack = lack_for_fourier(geometry);
  if (parameters.choice("projector") == "automatic")
    return !lack && std::min(std::ssize(geometry.views), geometry.columns) >= least_for_fourier &&
           2 * geometry.width >= geometry.columns;
  if (lack)
    throw InputError(std::string("the Fourier projector needs ") + lack +
                     "; set projector to joseph");
  return true;
}

double least_ray_weight(const ProjectionGeometry& geometry) {
  return least_weight * geometry.voxel *
         static_cast<double>(geometry.band_limited ? geometry.width : 1);
}

double least_voxel_weight(const ProjectionGeometry& geometry) {
  return least_weight * geometry.voxel *
         static_cast<double>(geometry.band_limited ? geometry.views.size() : 1);
}

Scratch fourier_scratch(const ArraySpec& scan, const ArraySpec& volume) {
  // A thread takes a row: its views' spectra, and a grid of twice the slice's side.
  const Index length =
      padded_length(std::max({scan.extent(2), volume.extent(1), volume.extent(2)}));
  return {.shared = 4 * (scan.size() + volume.size()),
          .per_thread = 4 * length * (2 * scan.extent(0) + 3 * length + 100),
          .most_threads = scan.extent(1)};
}

void allow_for_fourier_pair(Derivation& derived, const ArraySpec& scan, const ArraySpec& volume,
                            const InputSpecs& inputs, const Parameters& parameters) {
  if (inputs.contains("vectors") ? !takes_fourier_pair({.planar = false}, parameters)
                                 : !projection_geometry(scan, volume, parameters, {}).band_limited)
    return;
  const Index shared = derived.scratch.shared;
  derived.scratch = fourier_scratch(scan, volume);
  derived.scratch.shared += shared;
  derived.transform = true;
}

}  // namespace lockstep::ct
