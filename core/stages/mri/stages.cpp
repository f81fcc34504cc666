#include "core/stages/mri/stages.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/array/placement.hpp"
#include "core/base/error.hpp"
#include "core/stage/declare.hpp"

namespace lockstep::mri {
namespace {

using namespace declare;

/// The input's axes of each kind. Those of length one are in none.
struct Roles {
  std::optional<int> slice;
  std::optional<int> time;
  std::optional<int> map;
  std::optional<int> coil;
  std::vector<int> space;
};

Roles roles_of(const ArraySpec& spec, const Parameters& parameters) {
  Roles roles;
  const bool series = parameters.choice("series") == "yes";
  const auto is_named = [&](const char* name) { return spec.find_axis(name).has_value(); };
  const bool from_bart = spec.attributes.has(attribute::bart_dimensions.name);
  const bool named = from_bart || is_named("slice") || is_named("coil") || is_named("c") ||
                     is_named("frame") || (is_named("t") && !is_named("z"));
  for (int axis = 0; axis < spec.rank(); ++axis) {
    const std::string& name = spec.axes[axis].name;
    if (spec.extent(axis) == 1) continue;
    if (name == "slice" || name == "map") {
      (name == "map" ? roles.map : roles.slice) = axis;
    } else if (named && (name == "coil" || name == "c")) {
      roles.coil = axis;
    } else if (named && (name == "t" || name == "frame")) {
      roles.time = axis;
    } else if (from_bart && name != "z" && name != "y" && name != "x") {
      throw InputError(
          fmt::format("BART's dimension '{0}' is no axis of k-space, and it has {1}; --select "
                      "{0}=0:1 takes one",
                      name, spec.extent(axis)));
    } else {
      roles.space.push_back(axis);
    }
  }
  std::vector<int>& rest = roles.space;
  const auto take = [&](std::optional<int>& role) {
    if (role || rest.size() < 3) return;
    const bool last =
        2 * spec.extent(rest.back()) < std::min(spec.extent(rest[0]), spec.extent(rest[1]));
    role = last ? rest.back() : rest.front();
    std::erase(rest, *role);
  };
  if (series && !from_bart) take(roles.time);
  if (!named) take(roles.coil);
  if (rest.size() < 2 || rest.size() > 3) {
    throw InputError(
        fmt::format("which axes of {} are which? Name them in the file's order, as in --set "
                    "kspace.axes=t,coil,y,x",
                    describe(spec)));
  }
  return roles;
}

Derivation derive_arranged(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  if (!is_complex(spec.dtype)) {
    throw InputError(fmt::format(
        "k-space and maps are complex, but its input is {}; centred_fft makes k-space from images",
        describe(spec)));
  }
  const Roles roles = roles_of(spec, parameters);
  const auto length = [&](std::optional<int> axis) { return axis ? spec.extent(*axis) : 1; };
  if (parameters.choice("series") == "yes" && !roles.time)
    throw InputError(fmt::format("it takes a series, but {} has no axis of time", describe(spec)));
  ArraySpec result{spec.dtype, {{"coil", length(roles.coil)}}, acquisition_of(spec)};
  if (roles.time && !result.attributes.has("time")) result.attributes.set(attribute::time_start, 0);
  for (const auto& [name, axis] :
       {std::pair("map", roles.map), {"t", roles.time}, {"slice", roles.slice}}) {
    if (axis) result.axes.insert(result.axes.begin(), {name, length(axis)});
  }
  result.attributes.set(attribute::field_of_view, spec.attributes[attribute::field_of_view]);
  Shape lengths;
  for (const int axis : roles.space) lengths.push_back(spec.extent(axis));
  std::ranges::copy(unnamed_axes(lengths), std::back_inserter(result.axes));
  forget_place(result);
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    const Axis& from = spec.axes[roles.space[i]];
    Axis& to = result.axes[result.axes.size() - lengths.size() + i];
    to.spacing = from.spacing;
    if (const auto direction = direction_of(spec, from.name))
      set_direction(result, to.name, *direction);
  }
  for (const auto& [name, value] : spec.attributes.entries()) {
    if (name.starts_with("place.")) result.attributes.set(name, value);
  }
  return {.outputs = {result}};
}

StageDeclaration arrange_kspace() {
  return {
      .name = "arrange_kspace",
      .summary = "Puts k-space in the order (slice, t, coil, z, y, x), which the MRI stages take.",
      .definition =
          "Axes named slice, t or frame, map, and coil or c, are what they say; those of length "
          "one are dropped.\n"
          "Otherwise, while more than two are left, time (in a series) and then the coils are each "
          "the\n"
          "first axis, or the last if that is under half as long as the first two, as MATLAB files "
          "have\n"
          "it. A BART file's axes are what that format makes them. There is always an axis coil.",
      .inputs = {{"input", "Complex k-space, with 0 where nothing was measured."}},
      .outputs = {{"output", "The same samples."}},
      .parameters = {choice("series", {"no", "yes"}, "Whether one of its axes is time."),
                     added(choice("origin", {"automatic", "middle"},
                                  "Where k = 0 is. Automatic finds it in a file that this stage "
                                  "reads, which is then read with it at index N / 2."),
                           "middle")},
      .comparison = {.rule = Comparison::Rule::exact},
      .elements = Elements::untouched,
      .derive = derive_arranged};
}

ParameterDeclaration space_dimensions() {
  return integer("dimensions", "those after coil, or else 2", {2, 3},
                 "How many of the last axes are transformed.");
}

StageDeclaration centred_fft() {
  return {
      .name = "centred_fft",
      .summary = "Goes between images and centred k-space.",
      .definition =
          "fftshift(fftn(ifftshift(input))) with NumPy's norm \"ortho\", or the same with ifftn.",
      .inputs = {{"input", "Real or complex images, or k-space."}},
      .outputs = {{"output", "The complex transforms."}},
      .parameters = {choice("direction", {"forward", "inverse"}, "forward gives k-space."),
                     space_dimensions()},
      .comparison = {.transform = true, .spectrum = true},
      .elements = Elements::complex,
      .float32_on_gpu = true,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        const ArraySpec& spec = inputs.at("input");
        const Volumes shape = space_of(spec, parameters);
        return Derivation{.outputs = {{complex_of(spec.dtype), spec.axes, acquisition_of(spec)}},
                          .mixed_axes = last_axes(spec, shape.dimensions),
                          .scratch = transform_scratch(shape.longest(), 16 * spec.size())};
      }};
}

StageDeclaration root_sum_squares() {
  return {.name = "root_sum_squares",
          .summary = "Combines the coils' images into one.",
          .definition = "out = the square root of the sum over the coils of |input|^2.",
          .inputs = {{"input", "Images with an axis coil."}},
          .outputs = {{"output", "The magnitude."}},
          .elements = Elements::complex,
          .float32_on_gpu = true,
          .derive = [](const InputSpecs& inputs, const Parameters&) {
            layout_of(inputs.at("input"));
            return Derivation{.outputs = {image_spec_of(inputs.at("input")).as(DType::float32)}};
          }};
}

StageDeclaration undersample() {
  return {
      .name = "undersample",
      .summary = "Sets lines of k-space to 0, as a faster scan would leave them.",
      .definition =
          "Of the N lines along y, the central ones stay. random: more are drawn afresh for each "
          "frame,\n"
          "with probability in proportion to (1 - |k| / (N / 2 + 1))^2, until N / acceleration are "
          "kept.\n"
          "regular: so does every line whose k, less the frame's number, is a multiple of "
          "acceleration.",
      .inputs = {{"input",
                  "Centred k-space. Its frames are the axes before coil, or else before y."}},
      .outputs = {{"output", "What is left of it."}},
      .parameters = {choice("pattern", {"random", "regular"}, "random suits compressed sensing."),
                     integer("acceleration", 4.0, {1, 1000}, "How many times fewer lines."),
                     integer("center", 8.0, {0}, "How many lines in the middle always stay."),
                     seed()},
      .comparison = {.rule = Comparison::Rule::exact},
      .elements = Elements::complex,
      .derive = [](const InputSpecs& inputs, const Parameters&) {
        const ArraySpec& spec = inputs.at("input");
        space_of(spec, {});
        return Derivation{.outputs = {spec.as(complex_of(spec.dtype))}};
      }};
}

/// ESPIRiT works in complex doubles: on the samples and the maps, on a matrix with a row for each
/// patch of the block, and on squares whose side is a patch of all coils.
Scratch espirit_scratch(const Layout& layout, const Parameters& parameters) {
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

StageDeclaration coil_maps() {
  return {
      .name = "coil_maps",
      .summary = "Estimates each coil's sensitivity from the middle of k-space, by ESPIRiT.",
      .definition = fmt::format("The block is the largest box around k = 0 that is fully "
                                "sampled, in the mean of the frames\n"
                                "that measured each place. Its patches of the kernel's size "
                                "are the rows of a matrix, whose\n"
                                "right singular vectors count from 0 to 1, by 3 t^2 - 2 t^3, "
                                "as their values go from half the\n"
                                "threshold to one and a half times it. They give a coils x "
                                "coils matrix at each pixel (Uecker\n"
                                "et al., 2014), and {} power iterations from the samples at k "
                                "= 0 give its leading vector.\n"
                                "That fades likewise to 0 as its eigenvalue falls from crop to "
                                "{} below. One coil's map is 1.\nA second set is the next vector, "
                                "at right angles to the first. Each slice has its own maps.",
                                power_iterations, crop_width),
      .inputs = {{"input", "From `arrange_kspace`."}},
      .outputs = {{"output", "The maps, whose squares sum to 1 on the object."}},
      .parameters = {integer("block", 24.0, {4, 64}, "The block's longest side."),
                     integer("kernel", "6, or 4 for volumes", {1, 12},
                             "A patch's side; at most half the block's."),
                     real("threshold", 0.02, {1e-4, 0.5},
                          "Relative to the greatest singular value."),
                     real("crop", 0.85, {0, 1}, "More cuts closer around the object."),
                     added(choice("sets", {"automatic", "one", "two"},
                                  "Automatic is two if the object reaches past the field of view, "
                                  "where a pixel holds two places."),
                           "one")},
      .comparison = {.transform = true},
      .elements = Elements::complex,
      .float32_on_gpu = true,
      .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
        const ArraySpec& spec = inputs.at("input");
        const Layout layout = layout_of(spec);
        if (layout.coils > 64)
          throw InputError(fmt::format(
              "it takes up to 64 coils, but its input is {}; are its axes named rightly?",
              describe(spec)));
        const ArraySpec maps{complex_of(spec.dtype), axes_of_maps(spec, sets_of(spec, parameters)),
                             spec.attributes.only({attribute::bart_dimensions.name})};
        return Derivation{.outputs = {maps},
                          .mixed_axes = last_axes(maps, maps.rank()),
                          .scratch = espirit_scratch(layout, parameters)};
      }};
}

}  // namespace

std::vector<int> space_axes(const ArraySpec& spec, const Parameters& parameters) {
  return roles_of(spec, parameters).space;
}

std::vector<int> arranged_order(const ArraySpec& spec, const Parameters& parameters) {
  const Roles roles = roles_of(spec, parameters);
  std::vector<int> order;
  for (int axis = 0; axis < spec.rank(); ++axis) {
    if (spec.extent(axis) == 1) order.push_back(axis);
  }
  for (const auto& axis : {roles.slice, roles.time, roles.map, roles.coil}) {
    if (axis) order.push_back(*axis);
  }
  order.insert(order.end(), roles.space.begin(), roles.space.end());
  return order;
}

std::vector<StageDeclaration> stages() {
  return family("mri", {arrange_kspace(), centred_fft(), root_sum_squares(), undersample(),
                        coil_maps(), combine_maps()});
}

}  // namespace lockstep::mri
