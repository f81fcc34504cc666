#include "core/stages/deconvolution/psf_source.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include <fmt/format.h>

#include "core/stages/deconvolution/blur_model.hpp"
#include "core/stages/deconvolution/measured_psf.hpp"
#include "core/stages/deconvolution/optics.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::deconvolution {
namespace {

/// A source of PSFs on the image's grid. `draw` makes one channel, and `remark` says what they are.
Source made_once(const ArraySpec& image, const Volumes& shape, const std::string& remark,
                 const std::function<void(Index, std::span<float>, const Monitor&)>& draw) {
  ArraySpec spec{DType::float32, {image.axes.end() - shape.dimensions, image.axes.end()}, {}};
  spec = images::resized(spec, shape);
  if (shape.count > 1) spec.axes.insert(spec.axes.begin(), {"c", shape.count});
  const auto read = [=, mutex = std::make_shared<std::mutex>(),
                     made = std::make_shared<std::optional<Array>>()](const Box& box,
                                                                      const Monitor& monitor) {
    const std::scoped_lock lock(*mutex);
    if (*made) return crop(**made, box);
    Array all(spec);
    for (Index c = 0; c < shape.count; ++c)
      draw(c, all.writable<float>().subspan(c * shape.voxels(), shape.voxels()), monitor);
    monitor.warn(remark);
    return crop(made->emplace(all), box);
  };
  return {.spec = spec, .read_box = read, .buffer = spec.bytes()};
}

Source computed_psf(const ArraySpec& image, const Parameters& parameters) {
  const Volumes whole = images::volumes_of(image, parameters);
  const std::vector<Optics> channels = optics_of(image, whole.dimensions, parameters);
  const VoxelSize voxel = voxel_size(image, whole.dimensions);
  Volumes shape{.count = std::ssize(channels), .dimensions = whole.dimensions};
  Names descriptions;
  for (const Optics& optics : channels) {
    // No light goes further than from one end of the image to the other.
    const auto widen = [&](Index Volumes::* axis, double reach, double size) {
      const double half = std::min(std::ceil(reach / size), static_cast<double>(whole.*axis - 1));
      shape.*axis = std::max(shape.*axis, 2 * static_cast<Index>(half) + 1);
    };
    const auto [axial, lateral] = psf_reach(optics);
    if (whole.dimensions == 3) widen(&Volumes::depth, axial, voxel[0]);
    widen(&Volumes::height, lateral, voxel[1]);
    widen(&Volumes::width, lateral, voxel[2]);
    descriptions.push_back(describe(optics));
  }
  if (shape.depth == 1) shape.dimensions = 2;
  return made_once(image, shape, "the PSF is computed for " + join(descriptions, "; "),
                   [=](Index c, std::span<float> psf, const Monitor& monitor) {
                     draw_psf(channels[c], shape, voxel, psf, {monitor.stop});
                   });
}

std::optional<Source> resampled_psf(const ArraySpec& image, const Source& given,
                                    const Parameters& parameters) {
  const BlurLayout layout = layout_of({{"input", image}, {"psf", given.spec}}, parameters);
  const std::array<double, 3> ratios = voxel_ratios(image, given.spec, layout.psf.dimensions);
  if (parameters.choice("psf_cleaning") == "none" || std::ranges::count(ratios, 1.0) == 3)
    return std::nullopt;
  const std::string sizes = describe_misfit(image, given.spec, ratios);
  if (std::ranges::any_of(ratios, [](double ratio) { return ratio < 0.1 || ratio > 20; })) {
    throw InputError(sizes +
                     ", which is too far apart to resample it; correct the `spacing` of the input "
                     "that is wrong, or take the PSF as it is with psf_cleaning = \"none\"");
  }
  const Volumes from = layout.psf;
  const Volumes shape{layout.psfs, resampled_length(from.depth, ratios[0]),
                      resampled_length(from.height, ratios[1]),
                      resampled_length(from.width, ratios[2]), from.dimensions};
  Source source = made_once(image, shape, sizes + ", so the PSF is resampled",
                            [=](Index c, std::span<float> psf, const Monitor& monitor) {
                              const Numbers clean =
                                  cleaned_channel(given.read(monitor), from, c, parameters);
                              std::ranges::copy(resample_psf(clean, from, ratios), psf.begin());
                            });
  source.file = given.file;
  source.other_files = given.other_files;
  source.buffer += given.buffer + given.spec.bytes() + 32 * std::max(from.voxels(), shape.voxels());
  return source;
}

}  // namespace

bool takes_psf(const StageDeclaration& stage) {
  return !stage.reference_spec && find_named(stage.inputs, "psf") != nullptr;
}

std::optional<Source> psf_for(const ArraySpec& image, const Source* given,
                              const Parameters& parameters) {
  const std::string optics = given_optics(parameters);
  if (!optics.empty() && (given || parameters.has("sigma"))) {
    throw InputError(fmt::format("it has both {} and {}, which is for computing a PSF; drop one",
                                 given ? "a PSF" : "sigma", optics));
  }
  if (given) return resampled_psf(image, *given, parameters);
  if (is_gaussian(parameters)) return std::nullopt;
  return computed_psf(image, parameters);
}

}  // namespace lockstep::deconvolution
