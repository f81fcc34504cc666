#include "core/stages/mri/arrange_samples.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "core/array/kspace.hpp"
#include "core/stages/mri/noncartesian.hpp"

namespace lockstep::mri {
namespace {

constexpr int place_of_shots = 3;

int place_among_samples(const Axis& axis) {
  if (axis.name == "slice") return 0;
  if (axis.name == "t") return 1;
  if (axis.name == "coil") return 2;
  return axis.name == "readout" ? place_of_shots + 1 : place_of_shots;
}

Derivation derive_arranged_samples(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& spec = inputs.at("input");
  const ArraySpec& trajectory = inputs.at("trajectory");
  if (!is_complex(spec.dtype) || !spec.find_axis("coil") || !spec.find_axis("shot") ||
      !spec.find_axis("readout"))
    throw InputError(
        fmt::format("it takes complex samples straight from an input, or with axes named coil, "
                    "shot and readout, but its input is {}",
                    describe(spec)));
  const auto [seen, order] = sample_order(spec, parameters);
  ArraySpec result{spec.dtype, {}, spec.attributes.only({"time", attribute::trajectory.name})};
  for (const int axis : order) {
    const Axis& own = seen.axes[axis];
    if (place_among_samples(own) != place_of_shots) {
      result.axes.push_back(own);
    } else if (result.axes.back().name == "shot") {
      result.axes.back().size *= own.size;
    } else {
      result.axes.push_back({"shot", own.size});
    }
  }
  if (result.find_axis("t") && !result.attributes.has("time"))
    result.attributes.set(attribute::time_start, 0);
  if (!result.attributes.has(attribute::trajectory.name))
    result.attributes.set(attribute::trajectory, "other");
  if (!std::ranges::equal(sample_axes(trajectory), std::span(result.axes).last(2), {}, &Axis::size,
                          &Axis::size))
    throw InputError(fmt::format("its trajectory, {}, does not have the shots of its input, {}",
                                 describe(trajectory), describe(result)));
  return {.outputs = {result, trajectory}};
}

StageExample arrange_samples_example(Draw& draw) {
  const Array trajectory = any_trajectory(draw);
  ArraySpec spec = coils_for(draw, trajectory.spec(), sample_axes(trajectory.spec()));
  std::rotate(spec.axes.begin(), spec.axes.begin() + draw.integer(0, 2), spec.axes.end());
  return {{{"input", draw.array(spec)}, {"trajectory", trajectory}}, {}};
}

}  // namespace

SampleOrder sample_order(const ArraySpec& samples, const Parameters& parameters) {
  SampleOrder made{samples, {}};
  if (const auto shot = samples.find_axis("shot"); shot && parameters.has("shots_per_frame")) {
    const Index shots = parameters.integer("shots_per_frame");
    if (samples.find_axis("t") || samples.extent(*shot) % shots != 0)
      throw InputError(fmt::format("{} cannot be cut into frames of {}", describe(samples),
                                   counted(shots, "shot")));
    made.seen.axes[*shot].size = shots;
    made.seen.axes.insert(made.seen.axes.begin() + *shot, {"t", samples.extent(*shot) / shots});
  }
  made.order.resize(made.seen.axes.size());
  std::iota(made.order.begin(), made.order.end(), 0);
  std::ranges::stable_sort(made.order, {},
                           [&](int axis) { return place_among_samples(made.seen.axes[axis]); });
  return made;
}

StageDeclaration arrange_samples() {
  Names units = names_of(trajectory_units);
  units.insert(units.begin(), "automatic");
  return {
      .name = "arrange_samples",
      .summary = "Puts non-Cartesian k-space in the order (slice, t, coil, shot, readout).",
      .definition =
          "The axes of the samples are matched with those of the trajectory by their\n"
          "lengths, and the one left over is the coils'. Axes of slices and time must be\n"
          "named. As the inputs are read, the trajectory and the input `weights` are put in\n"
          "the same order, and the trajectory is converted to cycles per pixel.",
      .inputs = {{"input", "Complex samples, straight from an input."},
                 port("trajectory", Port::Role::given,
                      "The place of each sample: kx + i ky, or an axis of kx, ky and perhaps kz.")},
      .outputs = {{"output", "The same samples."},
                  port("trajectory", Port::Role::given,
                       "The trajectory in cycles per pixel, with the size of its image.")},
      .parameters =
          {choice("unit", units,
                  "The unit that the trajectory is stored in. With relative, its farthest sample "
                  "is at the edge of k-space."),
           choice("order", {"automatic", "kx_first", "kx_last"},
                  "The order of the coordinates, of which kx goes with the image's last axis. With "
                  "automatic it is last in a BART file, and else first. SigPy and torchkbnufft "
                  "have it last."),
           text("size", "from the file or the trajectory",
                "The image's size, as in \"256\" or \"64x256x256\"."),
           real("field_of_view", "from the file, or unknown", {1e-3, 1e5},
                "The width of the image.", "mm"),
           integer("shots_per_frame", "all", {1},
                   "Cuts the shots into a series of frames of so many.")},
      .comparison = {.rule = Comparison::Rule::exact},
      .elements = Elements::untouched,
      .takes_raw_kspace = true,
      .example = arrange_samples_example,
      .derive = derive_arranged_samples};
}

}  // namespace lockstep::mri
