#pragma once

#include "core/stages/ct/geometry.hpp"

namespace lockstep::ct {

std::vector<StageDeclaration> preparation_stages();
std::vector<StageDeclaration> direct_stages();
std::vector<StageDeclaration> iterative_stages();

StageDeclaration normalize_stripes();
StageDeclaration wavelet_stripes();

/// `unsure` is line integrals, unless its values say otherwise.
enum class Holds { counts, transmission, line_integrals, unsure };

/// By the parameter `holds`, or else by the scan's unit.
Holds stated_holding(const ArraySpec& scan, const Parameters& parameters);
/// What line_integrals takes its input for.
Holds what_it_holds(const InputSpecs& inputs, const Parameters& parameters);

/// No X-ray comes through this many attenuation lengths, so more is counts. Throws InputError.
constexpr double deepest_line_integral = 100;
[[noreturn]] void refuse_counts(double largest);

/// The least transmission that line_integrals believes.
constexpr double least_transmission = 1e-6;

/// Of paganin's filter, the factor of the squared frequency in cycles a column, and a row.
struct Blur {
  double across;
  double down;
};
Blur paganin_blur(const ArraySpec& scan, const Parameters& parameters);

/// Whether a filter takes the detector for an offset one; how many columns of zeros it then puts
/// before the scan's; and the scan that it makes, of twice the columns.
bool is_offset(const ArraySpec& scan, const Parameters& parameters);
Index columns_before(const ArraySpec& scan, const Parameters& parameters);
ArraySpec widened(ArraySpec scan, const Parameters& parameters);

/// A short scan's weights rise over this angle, or a quarter of the scan if that is less.
constexpr double longest_taper = 0.5;

/// Sums of weights count as at least this many voxel sides, so that a ray or a voxel that is barely
/// touched cannot amplify rounding.
constexpr double least_weight = 0.1;

constexpr int variation_steps = 10;  ///< In each of ct_tv's.

/// As many as there are views, at most.
Index subsets_of(const ArraySpec& scan, const Parameters& parameters);

/// The subsets in an order in which each looks far from the last.
std::vector<Index> subset_order(Index subsets);

/// The adjoint projector traces up to 2^15 rays at a time, and sorts them by the planes they meet.
inline Scratch adjoint_scratch(const ArraySpec& scan) {
  return {.shared = 256 * std::min(scan.size(), Index{1} << 15)};
}

}  // namespace lockstep::ct
