#include "core/stages/deconvolution/blur_model.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/stages/deconvolution/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"
#include "core/stages/primitives/fft_convolve.hpp"

namespace lockstep::deconvolution {
namespace {

void take_psf(BlurLayout& layout, ArraySpec psf, const ArraySpec& image) {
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

Derivation derive_deconvolution(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const BlurLayout layout = layout_of(inputs, parameters);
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
    const std::string misfit =
        fmt::format("the PSF's voxel size along {} is {:g} um and the image's is {:g} um",
                    ours.name, 1e3 * theirs, 1e3 * ours.spacing);
    if (parameters.choice("psf_cleaning") != "none") {
      throw InputError(misfit +
                       "; put a `resize` stage on the PSF, correct the `spacing` of the input "
                       "that is wrong, or take the PSF as it is with psf_cleaning = \"none\"");
    }
    result.warnings.push_back(misfit);
  }
  return result;
}

}  // namespace

StageDeclaration deconvolving(StageDeclaration stage) {
  stage.definition +=
      "\nH convolves with the PSF. Its positive values are scaled to sum to 1, and\n"
      "centred on the pixel nearest the centroid of those within 1% of its peak. With\n"
      "padded borders, H works on a grid that is wider than the image by the PSF.\n"
      "Cleaning the PSF first drops its hot pixels, and rolls it if it wraps around\n"
      "its edges. If the median at the edge of its images equals the median an eighth\n"
      "of the way in, that is subtracted as the camera's offset, and values within\n"
      "three standard deviations of the noise at the edge become 0.";
  stage.inputs = {images::images_port(),
                  {"psf",
                   "The point spread function, of any size, or one for each channel. A volume "
                   "makes the stage 3-D.",
                   true, Port::Role::given}};
  stage.outputs = {{"output", "The sharpened images."}};
  stage.parameters.insert(
      stage.parameters.end(),
      {choice("border", {"padded", "periodic"},
              "Whether opposite edges are kept apart by padding, or are joined."),
       real("background", 0.0, {0}, "The level that is there without any object.",
            "in the input's unit"),
       real("sigma", "1.5", {0.1, 100},
            "The standard deviation of the Gaussian that is used if no PSF is given. It is cut at "
            "4 sigma.",
            "pixels"),
       images::sigma_z(), images::dimensions(true),
       added(choice("psf_cleaning", {"automatic", "none"},
                    "Whether hot pixels, a camera's offset and an origin in a corner are corrected "
                    "in the PSF, and one of another voxel size than the image's is refused."),
             "none")});
  stage.counters = {{"pedestal",
                     "none of its PSF's {} values is below 1% of the peak; if that is the camera's "
                     "offset, subtract it"}};
  stage.comparison.transform = true;
  stage.derive = derive_deconvolution;
  return stage;
}

BlurLayout layout_of(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  BlurLayout layout{};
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
    grid.*axis = fast_fft_length(grid.*axis + layout.psf.*axis - 1);
  return layout;
}

void refuse_psf() {
  throw InputError(
      "its PSF must have a positive value and no NaN or infinity, but it is all zero, negative or "
      "not finite");
}

StageExample blurred_example(Draw& draw, ParameterValues parameters) {
  StageExample example = on_images(draw, std::move(parameters), 1, 100);
  example.parameters.insert({{"border", draw.one_of({"padded", "periodic"})},
                             {"background", draw.real(0, 0.05) * draw.scale()}});
  Shape shape{draw.size(5), draw.size(9), draw.size(9)};
  if (example.parameters["dimensions"] == ParameterValue(Index{2})) shape.erase(shape.begin());
  if (draw.integer(0, 3) == 0) {
    example.parameters["sigma"] = draw.real(0.5, 1.5);
  } else {
    example.parameters.erase("dimensions");
    example.inputs["psf"] = draw.plain(image_spec(shape), 0.1, 1);
  }
  return example;
}

}  // namespace lockstep::deconvolution
