#include <algorithm>

#include "core/stages/ct/random_scans.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/declarations.hpp"

namespace lockstep::ct {
namespace {

StageExample wavelet_stripes_example(Draw& draw) { return parallel_example(draw, 180); }

}  // namespace

StageDeclaration wavelet_stripes() {
  return {.name = "wavelet_stripes",
          .summary = "Removes stripes by the wavelet-Fourier filter.",
          .definition =
              "This is the wavelet-Fourier filter averaged over all shifts of its wavelets,\n"
              "which makes it a single Fourier filter. Each row's sinogram is mirrored along\n"
              "both axes, and its spectrum at f cycles a column and g cycles a view is\n"
              "multiplied by\n"
              "  1 - exp(-(g views / sigma)^2 / 2) sum over l of (L(l-1, f) - L(l, f)) L(l, g)\n"
              "where L(l, f) is the product of P(2^k f) for k below l, and P is the squared\n"
              "response of Daubechies' low-pass filter. This also removes round features that\n"
              "are centred on the axis. Values that are not finite count as 0.",
          .citations = {"Muench, Trtik, Marone and Stampanoni (2009), Opt. Express 17, 8567"},
          .inputs = {{"input", "Line integrals, (angle, row, column)."}},
          .outputs = {{"output", "The scan without stripes."}},
          .parameters = {integer("levels", 4.0, {1, 12},
                                 "The number of wavelet levels. Each doubles the width of the "
                                 "stripes that are removed."),
                         real("sigma", 1.0, {0.01, 1000},
                              "The width of the damping along the views. A larger one also removes "
                              "stripes that vary.",
                              "cycles a scan"),
                         integer("order", 9.0, {1, 30}, "The wavelet's vanishing moments.")},
          .comparison = {.transform = true},
          .float32_on_gpu = true,
          .example = wavelet_stripes_example,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            const ArraySpec& scan = scan_of(inputs);
            const Index mirrored = 4 * scan.extent(0) * scan.extent(2);
            return Derivation{.outputs = {scan},
                              .mixed_axes = {0, 1, 2},
                              .splits = {{"row", "row"}},
                              .scratch = transform_scratch(
                                  2 * std::max(scan.extent(0), scan.extent(2)), 16 * mirrored)};
          }};
}

}  // namespace lockstep::ct
