#pragma once

#include "core/array/attributes.hpp"

// The attributes that describe the microscope that took an image (docs/microscopy.md).
namespace lockstep::attribute {

inline constexpr AttributeKey<double> aperture{"optics.aperture"};
/// The refractive index of the objective's immersion medium.
inline constexpr AttributeKey<double> immersion{"optics.immersion"};

/// The three lists have an entry for each index of the axis "c". Wavelengths are in nanometres, and
/// one that is not known is 0.
inline constexpr AttributeKey<Numbers> wavelength{"optics.wavelength"};
inline constexpr AttributeKey<Numbers> excitation{"optics.excitation"};
inline constexpr AttributeKey<Attributes::Texts> microscope{"optics.microscope"};

}  // namespace lockstep::attribute
