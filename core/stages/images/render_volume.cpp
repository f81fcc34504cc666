#include "core/stages/images/render_volume.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/images/definitions.hpp"

namespace lockstep::images {
namespace {

Vec unit_length(Vec way) { return way * (1 / std::sqrt(way.dot(way))); }

Camera camera_of(const Parameters& parameters) {
  const auto [right, down] =
      Camera().turned(parameters.real("yaw") * degree, parameters.real("pitch") * degree);
  const double roll = parameters.real("roll") * degree;
  return {right * std::cos(roll) + down * std::sin(roll),
          down * std::cos(roll) - right * std::sin(roll)};
}

bool has_spacing(const ArraySpec& volume) {
  return std::ranges::all_of(volume.axes, [](const Axis& axis) { return axis.spacing > 0; });
}

double spacing_along(const ArraySpec& volume, int axis) {
  return has_spacing(volume) ? volume.axes[axis].spacing : 1;
}

double diagonal_of(const ArraySpec& volume) {
  const auto length = [&](int axis) {
    return spacing_along(volume, axis) * static_cast<double>(volume.extent(axis));
  };
  return std::hypot(length(0), length(1), length(2));
}

Derivation derive_rendering(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec& volume = inputs.at("input");
  if (volume.rank() != 3)
    throw InputError(fmt::format("it takes one volume, (z, y, x), but its input is {}{}",
                                 describe(volume), volume.rank() > 3 ? "; select one" : ""));
  volumes_of(volume, 3);
  const bool shaded = parameters.choice("rendering") == "shaded";
  if (shaded && parameters.real("low", -HUGE_VAL) > parameters.real("high", HUGE_VAL))
    throw InputError(fmt::format("low, {:g}, is above high, {:g}", parameters.real("low"),
                                 parameters.real("high")));
  const Index side = parameters.integer("size");
  const double pixel = has_spacing(volume) ? diagonal_of(volume) / static_cast<double>(side) : 0;
  ArraySpec picture{.axes = {{"y", side, pixel}, {"x", side, pixel}}};
  if (!shaded) picture.attributes = volume.attributes.only({attribute::unit.name, "value"});
  return {.outputs = {picture}, .mixed_axes = {0, 1}};
}

StageExample render_volume_example(Draw& draw) {
  ArraySpec volume = image_spec({2 + draw.size(20), 2 + draw.size(30), 2 + draw.size(40)});
  if (draw.integer(0, 1) == 0) {
    for (Axis& axis : volume.axes) axis.spacing = draw.real(0.5, 1.5);
  }
  return {{{"input", draw.array(volume)}},
          {{"rendering", draw.one_of({"maximum", "shaded"})},
           {"yaw", draw.real(-180, 180)},
           {"pitch", draw.real(-90, 90)},
           {"roll", draw.real(-180, 180)},
           {"size", 20 + draw.size(60)}}};
}

}  // namespace

Camera Camera::turned(double rightwards, double downwards) const {
  const Vec across =
      unit_length(right * std::cos(rightwards) - right.cross(down) * std::sin(rightwards));
  const Vec forward = unit_length(across.cross(down));
  return {across, forward.cross(across) * std::cos(downwards) - forward * std::sin(downwards)};
}

ParameterValues Camera::angles() const {
  const Vec forward = right.cross(down);
  const double yaw = std::atan2(forward.x, forward.z);
  const double pitch = std::atan2(forward.y, std::hypot(forward.x, forward.z));
  const Camera level = Camera().turned(yaw, pitch);
  return {{"yaw", yaw / degree},
          {"pitch", pitch / degree},
          {"roll", std::atan2(right.dot(level.down), right.dot(level.right)) / degree}};
}

ViewRays view_rays(const ArraySpec& volume, const Parameters& parameters) {
  const auto in_indices = [&](Vec way) {
    return std::array{way.z / spacing_along(volume, 0), way.y / spacing_along(volume, 1),
                      way.x / spacing_along(volume, 2)};
  };
  const auto middle = [](Index count) { return static_cast<double>(count - 1) / 2; };
  const Camera camera = camera_of(parameters);
  const Index side = parameters.integer("size");
  const double pixel = diagonal_of(volume) / static_cast<double>(side);
  const auto right = in_indices(camera.right * pixel);
  const auto down = in_indices(camera.down * pixel);
  const auto forward = in_indices(camera.right.cross(camera.down));
  // Rounding does not choose the axis at 45 degrees.
  int main = 0;
  for (const int axis : {1, 2}) {
    if (std::abs(forward[axis]) > (1 + 1e-9) * std::abs(forward[main])) main = axis;
  }
  const double step = 1 / std::abs(forward[main]);
  const Index planes = volume.extent(main);
  const bool rising = forward[main] > 0;
  ViewRays rays{.side = side,
                .planes = planes,
                .front = rising ? 0 : (planes - 1) * volume.stride(main),
                .stride = rising ? volume.stride(main) : -volume.stride(main),
                .per_step = step / spacing_along(volume, main),
                .density = 100 * step / diagonal_of(volume)};
  for (int i = 0; i < 2; ++i) {
    const int axis = i < main ? i : i + 1;
    const double slope = forward[axis] / forward[main];
    const double by_row = down[axis] - slope * down[main];
    const double by_column = right[axis] - slope * right[main];
    const double by_plane = forward[axis] * step;
    rays.sides[i] = {volume.extent(axis),
                     volume.stride(axis),
                     middle(volume.extent(axis)) - middle(side) * (by_row + by_column) -
                         middle(planes) * by_plane,
                     by_row,
                     by_column,
                     by_plane,
                     step / spacing_along(volume, axis)};
  }
  return rays;
}

StageDeclaration render_volume() {
  return {
      .name = "render_volume",
      .summary = "Draws a volume from any side, by its greatest values or as shaded surfaces.",
      .definition = fmt::format(
          "The picture is square, and spans the volume's diagonal. With no turn it looks\n"
          "along z, with x to the right. Parallel rays step from one plane of voxels to\n"
          "the next, along the axis that they cross fastest, and interpolate bilinearly\n"
          "in each. What lies outside the volume, and values that are not finite, count\n"
          "as `low`. Unless all three spacings are known, voxels are cubes.\n"
          "maximum: a pixel is the greatest of its samples and `low`.\n"
          "shaded: a pixel is the light that comes back from a lamp at the eye, from 0\n"
          "to 1. With values scaled so that `low` is 0 and `high` is 1, a sample v has\n"
          "the level l = (v - {0:g}) / (1 - {0:g}), kept from 0 to 1. It stops the part\n"
          "1 - exp(-100 l^2 step / diagonal) of the light that reaches it, until {1:g} is\n"
          "left, and returns (0.6 + 0.4 l) (0.2 + 0.8 f) of that. With g the gradient per\n"
          "step, by central differences, g' its part along the ray and e = {2:g},\n"
          "  f^2 = (g'^2 + e^2) / (|g|^2 + e^2).\n"
          "If `high` is not above `low`, the picture is black.",
          clear_level, spent_light, faint_gradient),
      .citations = {"Levoy (1988), IEEE Comput. Graph. Appl. 8(3), 29"},
      .inputs = {{"input", "A volume, (z, y, x)."}},
      .outputs = {{"output", "The picture, (y, x)."}},
      .parameters = {choice("rendering", {"maximum", "shaded"},
                            "Whether a pixel is the greatest value on its ray, or the light from "
                            "the surfaces that the ray meets."),
                     real("yaw", 0.0, {-360, 360},
                          "How far the volume's near side is turned to the right.", "degrees"),
                     real("pitch", 0.0, {-360, 360},
                          "How far the near side is then turned downwards.", "degrees"),
                     real("roll", 0.0, {-360, 360},
                          "How far the picture is then turned anticlockwise.", "degrees"),
                     integer("size", 512.0, {1, 8192}, "The picture's width and height.", "pixels"),
                     real("low", "the least finite value", {-1e38, 1e38},
                          "The value of the background, which a shaded picture shows as clear."),
                     real("high", "the greatest finite value", {-1e38, 1e38},
                          "The value that a shaded picture shows as dense.")},
      .float32_on_gpu = true,
      .example = render_volume_example,
      .derive = derive_rendering};
}

}  // namespace lockstep::images
