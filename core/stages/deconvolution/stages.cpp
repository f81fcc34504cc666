#include "core/stages/deconvolution/stages.hpp"

#include <cmath>

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/filters/stages.hpp"
#include "core/stages/images/stages.hpp"

namespace lockstep::deconvolution {
namespace {

using namespace declare;

/// The next even length with no prime factor above 7.
Index quick_length(Index least) {
  if (least == 1) return 1;
  for (Index length = least + least % 2;; length += 2) {
    Index rest = length;
    for (const Index prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

void take_psf(Layout& layout, ArraySpec psf, const ArraySpec& image) {
  const auto channels = psf.find_axis("c");
  if (channels == 0 && psf.rank() > 2) {
    layout.psfs = psf.extent(0);
    psf.axes.erase(psf.axes.begin());
  }
  const int rank = psf.rank() > 2 && psf.extent(-3) > 1 ? 3 : 2;
  if (psf.rank() < 2 || image.rank() < rank || images::volumes_of(psf, rank).count > 1) {
    throw InputError(
        fmt::format("its psf, {}, must be one image or volume, or one for each channel, with no "
                    "more axes than {}",
                    describe(psf), describe(image)));
  }
  layout.psf = images::volumes_of(psf, rank);
  layout.image = images::volumes_of(image, rank);
  if (layout.psfs == 1) return;
  const auto own = image.find_axis("c");
  if (!own || *own >= image.rank() - rank || image.extent(*own) != layout.psfs)
    throw InputError(fmt::format("its psf has {} channels, which are not those of {}", layout.psfs,
                                 describe(image)));
  layout.volumes_per_psf = image.stride(*own) / layout.image.voxels();
}

Derivation derive(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const Layout layout = layout_of(inputs, parameters);
  const int rank = layout.image.dimensions;
  // The PSF is summed, and folded onto the grid, in long double.
  const Index arrays = (20 + 8 * layout.psfs) * (layout.psf.voxels() + layout.grid.voxels()) +
                       12 * layout.grid.size();
  Derivation result{.outputs = {spec},
                    .mixed_axes = last_axes(spec, rank),
                    .scratch = transform_scratch(layout.grid.longest(), arrays)};
  if (!inputs.contains("psf")) {
    if (!parameters.has("sigma"))
      result.warnings.emplace_back(
          "it has no PSF, so it takes a Gaussian of 1.5 pixels; give one with --input psf=FILE, or "
          "set sigma");
    return result;
  }
  for (int back = 1; back <= rank; ++back) {
    const Axis& ours = spec.axes.end()[-back];
    const double theirs = inputs.at("psf").axes.end()[-back].spacing;
    if (ours.spacing == 0 || theirs == 0 || std::abs(theirs / ours.spacing - 1) < 0.01) continue;
    result.warnings.push_back(
        fmt::format("the PSF's voxel size along {} is {:g} um and the image's is {:g} um; resize "
                    "the PSF to match",
                    ours.name, 1e3 * theirs, 1e3 * ours.spacing));
  }
  return result;
}

StageDeclaration deconvolving(StageDeclaration stage) {
  stage.definition +=
      "\nH convolves with the PSF: its positive values, scaled to sum to 1 and centred on the "
      "pixel\n"
      "nearest the centroid of those within 1% of its peak. With padded borders, H works on a\n"
      "grid that is wider by the PSF. Cleaning first drops hot pixels, and rolls a PSF that wraps "
      "around its edges. "
      "Then, if the\n"
      "median at the edge of its images is that an eighth further in, it takes that off as an "
      "offset, and\n"
      "sets to 0 what is within three deviations of the noise there.";
  stage.inputs = {
      images::images_port(),
      {"psf",
       "The image of a point, of any size, or one for each channel. A volume makes the stage 3-D.",
       true, Port::Role::given}};
  stage.outputs = {{"output", "The sharpened images."}};
  stage.parameters.insert(
      stage.parameters.end(),
      {choice("border", {"padded", "periodic"}, "Whether opposite edges are apart or joined."),
       real("background", 0.0, {0}, "The level that is there without any object.",
            "in the input's unit"),
       real("sigma", "1.5", {0.1, 100}, "Of the Gaussian that stands in for a PSF, cut at 4 sigma.",
            "pixels"),
       images::sigma_z(), images::dimensions(true),
       added(choice("psf_cleaning", {"automatic", "none"},
                    "For a camera's offset, and an origin in a corner."),
             "none")});
  stage.counters = {{"pedestal",
                     "none of its PSF's {} values is below 1% of the peak; if that is the camera's "
                     "offset, subtract it"}};
  stage.comparison.transform = true;
  stage.derive = derive;
  return stage;
}

StageDeclaration wiener() {
  return deconvolving(
      {.name = "wiener",
       .summary = "Deconvolves in one step, by a Wiener filter.",
       .definition =
           "The spectrum of input - background, reflected into any padding, is multiplied by\n"
           "conj(H) / (|H|^2 + balance L^2), where L is the discrete Laplacian's, as in "
           "scikit-image.",
       .parameters = {real("balance", 0.01, {1e-12}, "More is smoother.")}});
}

std::vector<ArraySpec> estimate_state(const InputSpecs& inputs, const Parameters& parameters) {
  const Volumes grid = layout_of(inputs, parameters).grid;
  const ArraySpec estimate = images::resized(inputs.at("input"), grid);
  const ArraySpec extra = parameters.choice("acceleration") == "none" ? scalar() : estimate;
  ArraySpec one{DType::float32, {estimate.axes.end() - grid.dimensions, estimate.axes.end()}, {}};
  if (const Index psfs = layout_of(inputs, parameters).psfs; psfs > 1)
    one.axes.insert(one.axes.begin(), {"c", psfs});
  return {estimate, extra,
          extra,    images::resized(one, grid.half_spectrum()).as(DType::complex64),
          one,      {DType::float32, {{"volume", grid.count}}, {}}};
}

StageDeclaration richardson_lucy() {
  return iterative(
      deconvolving(
          {.name = "richardson_lucy",
           .summary = "Deconvolves photon counts by Richardson-Lucy iteration.",
           .definition = fmt::format(
               "With y = max(input, 0) and m its mean in each image or volume, x starts at m. Let\n"
               "c = H'(y / max(H x + background, {} m)) and w = H'1, where y and 1 are 0 in the "
               "padding\n"
               "(Bertero and Boccacci, 2005). A step multiplies x by max(0, 1 + (c - w) / max(w, "
               "{})), and\n"
               "divides it by 1 + tv D'(D x / sqrt(|D x|^2 + ({} m)^2)) (Dey et al., 2006; D as in "
               "tv_denoise).\n"
               "Accelerated, the next step starts from max(x + a (x - the x before), {} x), where "
               "a, held\n"
               "from 0 to 1, is the product of the last two steps over the earlier one's square "
               "(Biggs and\n"
               "Andrews, 1997).",
               least_blurred, least_weight, least_gradient, least_ahead),
           .parameters = {choice("acceleration", {"none", "biggs"},
                                 "biggs needs several times fewer iterations."),
                          real("tv", 0.0, {0, 0.1}, "Holds noise down; 0.002 is usual.")}}),
      {.moving = {{"estimate"},
                  {"ahead"},
                  {.name = "change", .role = Port::Role::auxiliary, .floor = "estimate"}},
       .fixed = {{"transfer"}, {"weight"}, {"level"}},
       .state = estimate_state,
       .residual = "||H x + background - y|| / ||y|| as the step begins",
       .iterations = 30});
}

}  // namespace

Layout layout_of(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  Layout layout{};
  if (inputs.contains("psf")) {
    take_psf(layout, inputs.at("psf"), spec);
    if (parameters.has("dimensions") && parameters.integer("dimensions") != layout.psf.dimensions)
      throw InputError("dimensions must be those of its psf, " + describe(inputs.at("psf")));
  } else {
    layout.image = images::volumes_of(spec, parameters);
    Parameters blur = parameters;
    const double sigma = parameters.real("sigma", 1.5);
    blur.values["sigma"] = sigma;
    layout.sigma = {layout.image.dimensions == 3 ? images::sigma_along_z(spec, blur) : 0.1, sigma,
                    sigma};
    const auto side = [](double width) { return 2 * std::lround(4 * width) + 1; };
    layout.psf = {1, side(layout.sigma[0]), side(sigma), side(sigma), layout.image.dimensions};
  }
  Volumes& grid = layout.grid = layout.image;
  if (parameters.choice("border") == "periodic") return layout;
  for (const auto axis : {&Volumes::depth, &Volumes::height, &Volumes::width})
    grid.*axis = quick_length(grid.*axis + layout.psf.*axis - 1);
  return layout;
}

void refuse_psf() {
  throw InputError(
      "its PSF must have a positive value and no NaN or infinity, but it is all zero, negative or "
      "not finite");
}

std::vector<StageDeclaration> stages() {
  return family("deconvolution",
                {filters::around_missing(wiener()), filters::around_missing(richardson_lucy())});
}

}  // namespace lockstep::deconvolution
