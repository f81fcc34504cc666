#include <algorithm>

#include <fmt/format.h>

#include "core/array/selection.hpp"
#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

Derivation derive_backproject(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& scan = parallel_scan_of(inputs, "fdk_backproject");
  const Axis& row = scan.axes[1];
  const Axis& column = scan.axes[2];
  const auto last = static_cast<double>(column.size - 1);
  const Index size = parameters.has("size") ? parameters.integer("size") : column.size;
  const auto before = scan.attributes[attribute::columns_before];
  double center = before ? scan.attributes[attribute::center].value_or(0)
                         : scan.attributes[attribute::middle].value_or(last / 2);
  if (parameters.has("center")) center = parameters.real("center") + before.value_or(0);
  Names warnings;
  if (scan.attributes[attribute::tilt].value_or(0) != 0)
    throw InputError("it cannot take a tilted detector; use fdk_backproject");
  if (center < 0 || center > last) {
    warnings.push_back(
        fmt::format("the centre, {:g}, is off the detector (columns 0 to {:g})", center, last));
  } else if (const double reach = std::min(center, last - center); reach < 0.3 * last) {
    warnings.push_back(
        fmt::format("the axis is far from the detector's middle; only within {:.0f} pixels of it "
                    "is the image seen from every angle, and right",
                    reach));
  }
  const ArraySpec volume{.axes = {{"z", row.size, row.spacing},
                                  {"y", size, column.spacing},
                                  {"x", size, column.spacing}},
                         .attributes = {{attribute::unit.name, scan.attributes[attribute::unit]},
                                        {attribute::geometry.name, "parallel"},
                                        {attribute::center.name, center}}};
  return {.outputs = {volume},
          .mixed_axes = {1, 2},
          .splits = {{"row", "z"}},
          .warnings = warnings,
          // The sinograms of up to 16 rows are interleaved, with a margin on each side.
          .scratch = {.shared = 4 * scan.extent(0) * (column.size + 96) *
                                std::min<Index>(16, 2 * row.size)}};
}

StageExample backproject_example(Draw& draw) { return {{{"input", any_scan(draw)}}, {}}; }

}  // namespace

StageDeclaration backproject() {
  return {.name = "backproject",
          .summary = "Projects each view back across the image, in parallel-beam geometry.",
          .definition =
              "The slices are the sums over the views\n"
              "  out[z, j, i] = sum of input[view, z, center + x cos(a) - y sin(a)],\n"
              "where a is the view's angle, x = i - (size - 1)/2 and y = j - (size - 1)/2.\n"
              "Values between columns are interpolated linearly. Columns beyond the detector,\n"
              "and values that are not finite, count as 0. There is no weight or scale, since\n"
              "`fbp_filter` applies those.",
          .citations =
              {"Kak and Slaney (1988), Principles of Computerized Tomographic Imaging, IEEE Press"},
          .inputs = {scan_port()},
          .outputs = {{"output", "A volume, (z, y, x), centred on the axis."}},
          .parameters = {real("center", "the detector's middle", {-1e6, 1e6},
                              "Where the rotation axis meets the detector.", "0-based column"),
                         integer("size", "the detector's width", {1, 65536},
                                 "The width and height of each slice.", "pixels")},
          .counters = {not_finite()},
          .comparison = {.plain_sums = true, .interpolated_axes = 1},
          .float32_on_gpu = true,
          .example = backproject_example,
          .derive = derive_backproject};
}

}  // namespace lockstep::ct
