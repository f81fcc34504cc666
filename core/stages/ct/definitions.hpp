#pragma once

#include "core/stages/ct/geometry.hpp"

namespace lockstep::ct {

/// The quantity that a scan holds. `unsure` is taken for line integrals, unless its values are too
/// large.
enum class ScanQuantity { counts, transmission, line_integrals, unsure };

/// The quantity that the parameter `holds` states, or else the scan's unit.
ScanQuantity stated_holding(const ArraySpec& scan, const Parameters& parameters);
/// The quantity that line_integrals takes its input for.
ScanQuantity what_it_holds(const InputSpecs& inputs, const Parameters& parameters);

/// No X-ray comes through this many attenuation lengths, so a larger value must be counts.
/// refuse_counts throws the InputError that says so.
constexpr double deepest_line_integral = 100;
[[noreturn]] void refuse_counts(double largest);

/// line_integrals raises a lower transmission to this.
constexpr double least_transmission = 1e-6;

/// The coefficients of the squared frequencies in paganin's filter, which are in cycles a column
/// (across) and cycles a row (down).
struct PaganinCoefficients {
  double across;
  double down;
};
PaganinCoefficients paganin_blur(const ArraySpec& scan, const Parameters& parameters);

/// Whether fbp_filter or fdk_filter weights the scan as that of an offset detector.
bool is_offset(const ArraySpec& scan, const Parameters& parameters);

/// The number of zero columns that such a filter puts before the scan's first.
Index columns_before(const ArraySpec& scan, const Parameters& parameters);

void require_on_detector(const ArraySpec& scan, double center);

/// The spec of a filtered offset scan, which has twice the columns.
ArraySpec widened(ArraySpec scan, const Parameters& parameters);

/// A short scan's weights rise over this angle, or a quarter of the scan if that is less.
constexpr double longest_taper = 0.5;

/// Sums of weights count as at least this many voxel sides, so that a ray or a voxel that is barely
/// touched cannot amplify rounding.
constexpr double least_weight = 0.1;

constexpr int variation_steps = 10;  ///< The number of TV denoising steps in each step of ct_tv.

/// The number of subsets, which is at most the number of views.
Index subsets_of(const ArraySpec& scan, const Parameters& parameters);

/// The subsets, ordered so that the views of each are far from those of the one before.
std::vector<Index> subset_order(Index subsets);

/// The adjoint projector traces up to 2^15 rays at a time, and sorts them by the planes they meet.
inline Scratch adjoint_scratch(const ArraySpec& scan) {
  return {.shared = 256 * std::min(scan.size(), Index{1} << 15)};
}

}  // namespace lockstep::ct
