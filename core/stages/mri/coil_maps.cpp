#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/array/kspace.hpp"
#include "core/array/placement.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/images/volumes.hpp"
#include "core/stages/mri/definitions.hpp"
#include "core/stages/mri/kspace.hpp"

namespace lockstep::mri {
namespace {

constexpr std::array box_axes{&Volumes::depth, &Volumes::height, &Volumes::width};

/// Gridded k-space has a value everywhere, so only its trajectory shows where it was not measured.
/// Gaps further out than this do little harm, as their aliasing is incoherent.
void require_dense_middle(const ArraySpec& spec) {
  constexpr Index least_side = 7;
  const Numbers& sides = spec.attributes[attribute::fully_sampled];
  for (int back = 1; back <= std::min<Index>(std::ssize(sides), spec.rank()); ++back) {
    if (std::lround(sides.end()[-back]) < std::min(spec.extent(-back), back == 3 ? 4 : least_side))
      throw InputError(fmt::format(
          "coil maps need the middle of k-space without gaps, and the trajectory covers only {} "
          "places there. Give the maps of another scan with --input maps=FILE",
          fmt::join(sides, " x ")));
  }
}

bool is_sampled(const Volumes& limit, const Volumes& box,
                const std::vector<std::uint8_t>& sampled) {
  for (Index i = 0; i < box.voxels(); ++i) {
    const Index z = i / box.width / box.height + limit.depth / 2 - box.depth / 2;
    const Index y = i / box.width % box.height + limit.height / 2 - box.height / 2;
    const Index x = i % box.width + limit.width / 2 - box.width / 2;
    if (sampled[(z * limit.height + y) * limit.width + x] == 0) return false;
  }
  return true;
}

/// ESPIRiT works in complex doubles: on the samples and the maps, on a matrix with a row for each
/// patch of the block, and on squares whose side is a patch of all coils.
Scratch espirit_scratch(const KspaceLayout& layout, const Parameters& parameters) {
  if (layout.coils == 1) return {};
  const Volumes block = calibration_limit(layout, parameters);
  const Index side = parameters.has("kernel") ? parameters.integer("kernel") : 6 - block.along_z(2);
  const Index patch = layout.coils * std::min(side, block.depth) * std::min(side, block.height) *
                      std::min(side, block.width);
  const Index shorter = std::min(patch, block.voxels());
  const Index elements = layout.samples().size() +
                         2 * layout.slices * layout.coils * layout.images.voxels() +
                         2 * block.voxels() * patch + 2 * patch * patch + 4 * shorter * shorter;
  return {.shared = 16 * elements, .per_thread = 32 * side * layout.coils * layout.coils};
}

/// Every coil sees the same random spectrum, shifted by its number and turned.
StageExample coil_maps_example(Draw& draw) {
  const ArraySpec spec = any_kspace(draw, 7, draw.integer(1, 2), 16).as(complex_of(draw.dtype));
  const Index voxels = spec.stride(1);
  const Random random(draw.integer(0, 999));
  const auto spectrum = [&](Index i) {
    return std::complex(random.normal(2 * i), random.normal(2 * i + 1));
  };
  return {{{"input", array_from(spec,
                                [&](Index i) {
                                  const Index coil = i / 2 / voxels % spec.extent(1);
                                  const auto value =
                                      draw.scale() * (spectrum(i / 2 % voxels) +
                                                      std::polar(0.4, static_cast<double>(coil)) *
                                                          spectrum(i / 2 % voxels + 1));
                                  return i % 2 == 0 ? value.real() : value.imag();
                                })}},
          {{"block", Index{12}},
           {"kernel", Index{3}},
           {"crop", draw.real(0, 0.8)},
           {"sets", draw.one_of({"one", "two"})}}};
}

}  // namespace

Index sets_of(const ArraySpec& kspace, const Parameters& parameters) {
  if (layout_of(kspace).coils == 1) return 1;
  if (parameters.choice("sets") != "automatic") return parameters.choice("sets") == "two" ? 2 : 1;
  return kspace.attributes[attribute::field_of_view] == "folded" ? 2 : 1;
}

Volumes calibration_limit(const KspaceLayout& layout, const Parameters& parameters) {
  const Volumes& space = layout.images;
  const Index most = parameters.integer("block");
  return {1, std::min(most, space.depth), std::min(most, space.height), std::min(most, space.width),
          space.dimensions};
}

Volumes largest_sampled_box(const Volumes& limit, const std::vector<std::uint8_t>& sampled) {
  Volumes box{.dimensions = limit.dimensions};
  for (bool grown = true; grown;) {
    grown = false;
    for (const auto axis : box_axes) {
      Volumes larger = box;
      if (++(larger.*axis) > limit.*axis || !is_sampled(limit, larger, sampled)) continue;
      box = larger;
      grown = true;
    }
  }
  return box;
}

CalibrationRegion find_calibration(const Volumes& limit, const std::vector<std::uint8_t>& sampled,
                                   const Parameters& parameters) {
  CalibrationRegion found{largest_sampled_box(limit, sampled), {.dimensions = limit.dimensions}};
  const Index side =
      parameters.has("kernel") ? parameters.integer("kernel") : 10 - 2 * limit.dimensions;
  for (const auto axis : box_axes) {
    if (found.block.*axis < std::min<Index>(4, limit.*axis)) {
      throw InputError(fmt::format(
          "coil maps need a fully sampled block of at least 4 x 4 in the middle of k-space, and it "
          "has {} x {}. Is k = 0 at index N / 2? If there is no such block, give --input maps=FILE",
          found.block.height, found.block.width));
    }
    found.kernel.*axis = std::min(side, (found.block.*axis + 1) / 2);
  }
  return found;
}

StageDeclaration coil_maps() {
  return {.name = "coil_maps",
          .summary = "Estimates each coil's sensitivity from the middle of k-space, by ESPIRiT.",
          .definition = fmt::format(
              "The calibration block is the largest fully sampled box around k = 0, in the\n"
              "mean of the frames that measured each place. Its patches of the kernel's size\n"
              "are the rows of a matrix. The right singular vectors of that matrix get\n"
              "weights from 0 to 1, by 3 t^2 - 2 t^3, as their values go from half the\n"
              "threshold to one and a half times it.\n"
              "Those vectors give a coils x coils matrix at each pixel. The maps are its\n"
              "leading eigenvector, after {} power iterations from the samples at k = 0. They\n"
              "fade to 0 by the same cubic as the eigenvalue falls from `crop` to {} below\n"
              "it.\n"
              "A second set of maps is the next eigenvector, orthogonal to the first. Each\n"
              "slice has its own maps. The map of a single coil is 1.",
              power_iterations, crop_width),
          .citations = {"Uecker et al. (2014), Magn. Reson. Med. 71, 990"},
          .inputs = {{"input", "K-space, from `arrange_kspace`."}},
          .outputs = {{"output", "The maps, whose squares sum to 1 on the object."}},
          .parameters =
              {integer("block", 24.0, {4, 64}, "The greatest side of the calibration block."),
               integer("kernel", "6, or 4 for volumes", {1, 12},
                       "The side of a patch, which is limited to half that of the block."),
               real("threshold", 0.02, {1e-4, 0.5},
                    "The threshold of the singular values, relative to the greatest."),
               real("crop", 0.85, {0, 1},
                    "The eigenvalue below which the maps fade to 0. A larger one cuts closer "
                    "around the object."),
               added(choice("sets", {"automatic", "one", "two"},
                            "The number of sets of maps. With automatic, it is two if the object "
                            "reaches past the field of view, so that a pixel holds two places."),
                     "one")},
          .comparison = {.transform = true},
          .elements = Elements::complex,
          .float32_on_gpu = true,
          .example = coil_maps_example,
          .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
            const ArraySpec& spec = inputs.at("input");
            const KspaceLayout layout = layout_of(spec);
            if (layout.coils > 64)
              throw InputError(fmt::format(
                  "it takes up to 64 coils, but its input is {}; are its axes named rightly?",
                  describe(spec)));
            if (layout.coils > 1) require_dense_middle(spec);
            const ArraySpec maps{complex_of(spec.dtype),
                                 axes_of_maps(spec, sets_of(spec, parameters)),
                                 spec.attributes.only({attribute::bart_dimensions.name})};
            return Derivation{.outputs = {maps},
                              .mixed_axes = last_axes(maps, maps.rank()),
                              .scratch = espirit_scratch(layout, parameters)};
          }};
}

}  // namespace lockstep::mri
