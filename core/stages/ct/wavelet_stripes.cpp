#include "core/stage/declare.hpp"
#include "core/stages/ct/scan.hpp"
#include "core/stages/ct/stages.hpp"

namespace lockstep::ct {

StageDeclaration wavelet_stripes() {
  return {
      .name = "wavelet_stripes",
      .summary = "Removes stripes by the wavelet-Fourier filter.",
      .definition =
          "The filter of Muench, Trtik, Marone and Stampanoni, Opt. Express 17, 8567 (2009), "
          "averaged over all\n"
          "shifts of its wavelets, which makes it one Fourier filter. Each row's sinogram is "
          "mirrored along\n"
          "both axes, and its spectrum at f cycles a column and g cycles a view is multiplied by\n"
          "  1 - exp(-(g views / sigma)^2 / 2) sum over l of (L(l - 1, f) - L(l, f)) L(l, g),\n"
          "where L(l, f) is the product of P(2^k f) for k below l, and P is the squared response "
          "of\n"
          "Daubechies' low-pass filter. What is round and centred goes too. Values that are not "
          "finite count as 0.",
      .inputs = {{"input", "Line integrals, (angle, row, column)."}},
      .outputs = {{"output", "The scan without stripes."}},
      .parameters = {declare::integer("levels", 4.0, {1, 12}, "Each doubles the widest stripe."),
                     declare::real("sigma", 1.0, {0.01, 1000}, "More removes stripes that vary.",
                                   "cycles a scan"),
                     declare::integer("order", 9.0, {1, 30}, "The wavelet's vanishing moments.")},
      .comparison = {.transform = true},
      .derive = [](const InputSpecs& inputs, const Parameters&) {
        const ArraySpec& scan = scan_of(inputs);
        const Index mirrored = 4 * scan.extent(0) * scan.extent(2);
        return Derivation{.outputs = {scan},
                          .mixed_axes = {0, 1, 2},
                          .splits = {{"row", "row"}},
                          .scratch = transform_scratch(2 * std::max(scan.extent(0), scan.extent(2)),
                                                       16 * mirrored)};
      }};
}

}  // namespace lockstep::ct
