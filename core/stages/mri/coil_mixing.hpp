#pragma once

#include "core/stage/declaration.hpp"
#include "core/stages/primitives/definitions.hpp"

// The stages whose coils are linear combinations of their input's.
namespace lockstep::mri {

/// An array seen with its coils in the middle. Throws InputError if it has no axis "coil".
primitives::AxisLines coil_lines(const ArraySpec& spec);

/// The same for noise, whose axis may be known only by having that length.
primitives::AxisLines noise_lines(const ArraySpec& noise, Index coils);

/// The length of a first axis "slice", or 1.
Index slices_of(const ArraySpec& spec);

/// What whiten_coils adds to the diagonal of a covariance whose diagonal has the mean 1.
constexpr double covariance_loading(const primitives::AxisLines& noise) {
  const double share =
      static_cast<double>(noise.length) / static_cast<double>(noise.outer * noise.inner);
  return share * share + 1e-9;
}

/// Throws the InputError for noise that is not finite.
[[noreturn]] void refuse_noise();

}  // namespace lockstep::mri
