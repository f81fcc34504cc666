#include "core/stages/ct/find_beam_hardening.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/phantoms/scans.hpp"

namespace lockstep::ct {
namespace {

constexpr Index most_hardening_bins = 256;

Derivation derive_hardening(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& scan = scan_with_angles(inputs);
  if (!unless_logged(scan, "").empty())
    throw InputError(
        fmt::format("it takes line integrals, but its input is {}; is line_integrals "
                    "missing?",
                    scan.attributes[attribute::unit]));
  const HardeningSlice slice(scan, parameters);
  Shape rows(slice.rows.size());
  std::iota(rows.begin(), rows.end(), slice.rows.from);
  // The scratch is the sums with a mended copy, two sinograms of parallel rays, and the images.
  return {.outputs = {scalar(), scalar(), scalar()},
          .scratch = {.shared = 24 * slice.bins * (5 * scan.extent(0) + 2 * slice.bins)},
          .picks = Picks{1, rows}};
}

/// An ellipse with a hole, under a beam of two energies.
StageExample find_beam_hardening_example(Draw& draw) {
  const Index views = 90 + draw.size(40);
  const Index columns = 80 + draw.size(60);
  ArraySpec scan = beam_scan(draw, {"parallel", "fan", "cone"}, views, columns, 360);
  scan.attributes.erase(attribute::tilt);
  const double radius = draw.real(0.3, 0.42) * static_cast<double>(columns) * scan.axes[2].spacing /
                        beam_of(scan, {}).magnification();
  const double mu = draw.real(0.6, 1.2) / radius;
  const Array lengths =
      project_ellipsoids(scan, {{0, 0, 0, radius, draw.real(0.8, 1) * radius, 999, mu},
                                {0.4 * radius, 0, 0, radius / 5, radius / 5, 999, -mu}});
  const Array noise = draw.plain(scan, -0.005, 0.005);
  return {{{"input", array_from(noise.spec(),
                                [&](Index i) {
                                  const double p = lengths.at(i);
                                  return noise.at(i) -
                                         std::log((std::exp(-1.5 * p) + std::exp(-0.5 * p)) / 2);
                                })}},
          {}};
}

}  // namespace

void refuse_hardening(const std::string& reason) {
  throw InputError(
      reason +
      ". If no other row does better, skip this stage and give remove_beam_hardening "
      "its quadratic, cubic and limit, such as those found for a plain piece of the material");
}

HardeningSlice::HardeningSlice(const ArraySpec& input, const Parameters& parameters)
    : angles(input.attributes[attribute::angles]),
      bin_width((input.extent(2) + most_hardening_bins - 1) / most_hardening_bins),
      bins(input.extent(2) / bin_width) {
  ArraySpec scan = input;
  if (const auto all = scan.attributes[attribute::picked_from])
    scan.axes[1].size = std::llround(*all);
  beam = beam_of(scan, parameters);
  const Index height = scan.extent(1);
  const Index middle = parameters.has("row")
                           ? parameters.integer("row")
                           : std::clamp<Index>(std::llround(beam.center_row), 0, height - 1);
  if (middle >= height)
    throw InputError(fmt::format("row is {}, but the scan has rows 0 to {}", middle, height - 1));
  constexpr double steepest = 3 * degree;
  const double rows_aside = std::abs(static_cast<double>(middle) - beam.center_row);
  if (beam.cone && rows_aside * beam.pixel_height > std::tan(steepest) * beam.detector)
    refuse_hardening(fmt::format(
        "row {} is over {:.2g} degrees from the source's plane, which is at row {:g}, so it shows "
        "no single slice",
        middle, steepest / degree, beam.center_row));
  const Index count = std::min({height, bin_width, Index{8}});
  const Index first = std::clamp<Index>(middle - count / 2, 0, height - count);
  rows = {first, first + count};
  held_rows = input.extent(1) == height ? rows : Range{0, count};
}

StageDeclaration find_beam_hardening() {
  return {
      .name = "find_beam_hardening",
      .summary = "Finds the polynomial that undoes beam hardening in an object of one material.",
      .definition =
          "This is empirical cupping correction. In up to 8 rows about `row`, the line\n"
          "integrals q and their powers q^2 and q^3 are binned to at most 256 columns,\n"
          "sorted into parallel rays and reconstructed. The object is what exceeds half\n"
          "of its mean level. Pixels within 3 of its edges are left out, and so are blocks\n"
          "of 4 x 4 that stand out from their surroundings, as grains and pores do. Least\n"
          "squares on the blocks' means gives the sum of the three images that is nearest\n"
          "to a constant in the object and to 0 in air. This is done three times.\n"
          "A power is used only if it lowers the squared misfit by over a fifth, and the\n"
          "polynomial then rises throughout and adds over 0.5% to the greatest q. So a\n"
          "scan with no hardening gives 0 for both coefficients. The coefficient of q is 1.\n"
          "It refuses an object that is too thin, is wider than the detector or is not\n"
          "seen from all sides. It also refuses if the RMS misfit is over 5% of the\n"
          "object's level, or if what noise does not explain of it is over a quarter of\n"
          "what the polynomial removes. Values that are not finite count as 0. A bin that\n"
          "exceeds every median of seven neighbouring views by half takes its own median.",
      .citations = {"Kachelriess, Sourbelle and Kalender (2006), Med. Phys. 33(5), 1269"},
      .inputs = {{"input", "Line integrals with their geometry."}},
      .outputs = {{"quadratic", "The coefficient of q^2, for `remove_beam_hardening`."},
                  {"cubic", "The coefficient of q^3."},
                  {"limit", "The greatest line integral in the rows that it read."}},
      .parameters = {center_parameter(),
                     integer("row", "the middle one, or that level with the source", {0, 1e6},
                             "A row in which the object is thick, and of one material.",
                             "0-based row")},
      .comparison = {.rule = Comparison::Rule::exact},
      .float32_on_gpu = true,
      .example = find_beam_hardening_example,
      .derive = derive_hardening};
}

}  // namespace lockstep::ct
