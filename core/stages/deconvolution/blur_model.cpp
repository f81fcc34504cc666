#include "core/stages/deconvolution/blur_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/stages/deconvolution/definitions.hpp"
#include "core/stages/deconvolution/optics.hpp"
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

/// A plan computes or resamples the PSF before it comes here, unless a stage makes it.
void require_fitting_psf(const InputSpecs& inputs, const Parameters& parameters, int dimensions,
                         Names& warnings) {
  const ArraySpec& image = inputs.at("input");
  if (!inputs.contains("psf")) {
    if (!is_gaussian(parameters)) throw InputError("it needs a psf, or sigma for a Gaussian");
    return;
  }
  const std::array<double, 3> ratios = voxel_ratios(image, inputs.at("psf"), dimensions);
  if (std::ranges::count(ratios, 1.0) == 3) return;
  const std::string misfit = describe_misfit(image, inputs.at("psf"), ratios);
  if (parameters.choice("psf_cleaning") == "none") return warnings.push_back(misfit);
  throw InputError(misfit +
                   "; give the PSF as an input to have it resampled, correct the `spacing` of the "
                   "input that is wrong, or take the PSF as it is with psf_cleaning = \"none\"");
}

Derivation derive_deconvolution(const InputSpecs& inputs, const Parameters& parameters,
                                TiledMethod in_tiles) {
  const ArraySpec& spec = inputs.at("input");
  const BlurLayout layout = layout_of(inputs, parameters);
  const int rank = layout.image.dimensions;
  Derivation result{
      .outputs = {spec}, .mixed_axes = last_axes(spec, rank), .scratch = blur_scratch(layout)};
  require_fitting_psf(inputs, parameters, rank, result.warnings);
  // A residual at which to stop is that of all the volumes together.
  if (parameters.real("stop_at", 0) == 0) result.splits = leading_splits(spec, spec.rank() - rank);
  for (Split& split : result.splits) {
    split.first_input_only = split.input_axis != "c";
    split.reorders = true;
  }
  result.streaming = in_tiles(layout, parameters);
  return result;
}

}  // namespace

bool is_gaussian(const Parameters& parameters) {
  return parameters.has("sigma") || parameters.choice("microscope") == "none";
}

std::array<double, 3> voxel_ratios(const ArraySpec& image, const ArraySpec& psf, int dimensions) {
  std::array ratios{1.0, 1.0, 1.0};
  for (int back = 1; back <= dimensions; ++back) {
    const double ours = image.axes.end()[-back].spacing;
    const double theirs = psf.axes.end()[-back].spacing;
    if (ours > 0 && theirs > 0 && std::abs(theirs / ours - 1) >= 0.01)
      ratios.end()[-back] = ours / theirs;
  }
  return ratios;
}

std::string describe_misfit(const ArraySpec& image, const ArraySpec& psf,
                            const std::array<double, 3>& ratios) {
  int back = 1;
  while (back < 3 && ratios.end()[-back] == 1) ++back;
  const Axis& ours = image.axes.end()[-back];
  return fmt::format("the PSF's voxel size along {} is {:g} um and the image's is {:g} um",
                     ours.name, 1e3 * psf.axes.end()[-back].spacing, 1e3 * ours.spacing);
}

Volumes padded_grid(Volumes image, const Volumes& psf) {
  for (const auto axis : {&Volumes::depth, &Volumes::height, &Volumes::width})
    image.*axis = fast_fft_length(image.*axis + psf.*axis - 1);
  return image;
}

Scratch blur_scratch(const BlurLayout& layout) {
  // The PSF is summed, and folded onto the grid, in long double.
  const Index arrays = (20 + 8 * layout.psfs) * (layout.psf.voxels() + layout.grid.voxels()) +
                       12 * layout.grid.size();
  return transform_scratch(layout.grid.longest(), arrays);
}

StageDeclaration deconvolving(StageDeclaration stage, TiledMethod in_tiles) {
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
                   "makes the stage 3-D. Without one, it is computed from the microscope's optics.",
                   true, Port::Role::given}};
  stage.outputs = {{"output", "The sharpened images."}};
  stage.parameters.insert(
      stage.parameters.end(),
      {choice("border", {"padded", "periodic"},
              "Whether opposite edges are kept apart by padding, or are joined."),
       real("background", 0.0, {0}, "The level that is there without any object.",
            "in the input's unit"),
       real("sigma", "1.5 if microscope is none", {0.1, 100},
            "The standard deviation of a Gaussian to use if no PSF is given. It is cut at 4 sigma.",
            "pixels"),
       images::sigma_z(), images::dimensions(true),
       added(choice("psf_cleaning", {"automatic", "none"},
                    "Whether hot pixels, a camera's offset and an origin in a corner are corrected "
                    "in the PSF, and one of another voxel size than the image's is resampled."),
             "none")});
  std::ranges::move(optics_parameters(), std::back_inserter(stage.parameters));
  stage.counters = {{"pedestal",
                     "none of its PSF's {} values is below 1% of the peak; if that is the camera's "
                     "offset, subtract it"}};
  stage.comparison.transform = true;
  stage.derive = [in_tiles](const InputSpecs& inputs, const Parameters& parameters) {
    return derive_deconvolution(inputs, parameters, in_tiles);
  };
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
  const bool periodic = parameters.choice("border") == "periodic";
  layout.grid = periodic ? layout.image : padded_grid(layout.image, layout.psf);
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
