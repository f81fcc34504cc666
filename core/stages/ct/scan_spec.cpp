#include "core/stages/ct/scan_spec.hpp"

#include <fmt/format.h>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {

const ArraySpec& scan_of(const InputSpecs& inputs) {
  const ArraySpec& scan = inputs.at("input");
  if (scan.rank() < 2) {
    throw InputError(fmt::format(
        "it takes a scan, but its input is {}; say which stage it reads with input = \"ID\"",
        describe(scan)));
  }
  if (names_of(scan.axes) != scan_axes(3)) {
    throw InputError(
        fmt::format("it takes a scan, but its input is {}; name the axes in the file's order, as "
                    "in --set scan.axes={}",
                    describe(scan), join(scan_axes(scan.rank()), ",")));
  }
  return scan;
}

const ArraySpec& scan_with_angles(const InputSpecs& inputs) {
  const ArraySpec& scan = scan_of(inputs);
  if (scan.attributes[attribute::angles].empty()) {
    throw InputError(
        "the scan has no angles; give them with --input angles=FILE, or as a range with --set "
        "angles.start=0 --set angles.stop=180 --set angles.unit=degrees");
  }
  return scan;
}

const ArraySpec& parallel_scan_of(const InputSpecs& inputs, const char* otherwise) {
  const ArraySpec& scan = scan_with_angles(inputs);
  if (const std::string& beam = scan.attributes[attribute::geometry];
      beam == "fan" || beam == "cone")
    throw InputError(
        fmt::format("it is for a parallel beam, and this scan's is a {}; use {}", beam, otherwise));
  return scan;
}

Port scan_port() { return {"input", "A scan, (angle, row, column)."}; }

Counter not_finite() { return {"not_finite", "{} values are NaN or infinite; they count as 0"}; }

Names scan_axes(int rank) {
  if (rank == 4) return {"t", "angle", "row", "column"};
  return rank == 2 ? Names{"angle", "column"} : Names{"angle", "row", "column"};
}

ScanQuantity stated_holding(const ArraySpec& scan, const Parameters& parameters) {
  const std::string said = parameters.has("holds") && parameters.choice("holds") != "automatic"
                               ? parameters.choice("holds")
                               : lower_case(scan.attributes[attribute::unit]);
  if (said.starts_with("line")) return ScanQuantity::line_integrals;
  if (said == "transmission") return ScanQuantity::transmission;
  return said == "counts" ? ScanQuantity::counts : ScanQuantity::unsure;
}

bool is_normalized(const ArraySpec& scan, const Parameters& parameters) {
  const ScanQuantity holds = stated_holding(scan, parameters);
  return holds == ScanQuantity::transmission || holds == ScanQuantity::line_integrals;
}

bool is_logged(const ArraySpec& scan, const Parameters& parameters) {
  return stated_holding(scan, parameters) == ScanQuantity::line_integrals;
}

Names unless_logged(const ArraySpec& scan, const char* remedy) {
  const std::string& unit = scan.attributes[attribute::unit];
  if (unit != "counts" && unit != "transmission") return {};
  return {fmt::format("its input is {}, so the result is not attenuation; is {} missing?", unit,
                      remedy)};
}

}  // namespace lockstep::ct
