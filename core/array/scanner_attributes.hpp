#pragma once

#include "core/array/attributes.hpp"

// The attributes that a scan gets from a lab scanner's files (docs/scanners.md).
namespace lockstep::attribute {

/// This is "rows" if a cone's volume is by default level with the scan's rows, and not with the
/// source.
inline constexpr AttributeKey<std::string> volume{"beam.volume"};
/// NRecon's correction of the axis, in pixels. It is only shown.
inline constexpr AttributeKey<double> post_alignment{"beam.post_alignment"};
/// The value of flats or darks that are one number.
inline constexpr AttributeKey<double> level{"level"};

}  // namespace lockstep::attribute
