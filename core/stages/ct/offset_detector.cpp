#include <fmt/format.h>

#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/geometry.hpp"
#include "core/stages/ct/sorted_angles.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {

bool is_offset(const ArraySpec& scan, const Parameters& parameters) {
  const std::string detector = parameters.choice("detector");
  if (detector != "automatic") return detector == "offset";
  return scan.attributes[attribute::detector] == "offset" &&
         SortedAngles(scan.attributes[attribute::angles]).is_closed();
}

Index columns_before(const ArraySpec& scan, const Parameters& parameters) {
  const bool left = 2 * beam_of(scan, parameters).center < static_cast<double>(scan.extent(2) - 1);
  return is_offset(scan, parameters) && left ? scan.extent(2) : 0;
}

void require_on_detector(const ArraySpec& scan, double center) {
  if (const auto last = static_cast<double>(scan.extent(2) - 1); center < 0 || center > last)
    throw InputError(
        fmt::format("the centre, {:g}, is off the detector (columns 0 to {:g})", center, last));
}

ArraySpec widened(ArraySpec scan, const Parameters& parameters) {
  if (const SortedAngles sorted(scan.attributes[attribute::angles]); !sorted.is_closed())
    throw InputError(
        fmt::format("an offset detector needs a whole turn, but the views span {:.4g} degrees",
                    sorted.span() / degree));
  const double center = beam_of(scan, parameters).center;
  require_on_detector(scan, center);
  const auto before = static_cast<double>(columns_before(scan, parameters));
  scan.attributes.set(attribute::center, center + before);
  scan.attributes.set(attribute::columns_before, before);
  scan.attributes.erase(attribute::detector);
  scan.axes[2].size *= 2;
  return scan;
}

}  // namespace lockstep::ct
