#include "core/stages/ct/geometry.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/array/scanner_attributes.hpp"
#include "core/array/selection.hpp"
#include "core/base/error.hpp"
#include "core/stage/declare.hpp"
#include "core/stages/ct/projector_choice.hpp"
#include "core/stages/ct/scan_spec.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "core/stages/ct/volume_level.hpp"

namespace lockstep::ct {
namespace {

constexpr declare::Bounds any_length{1e-9, 1e9};
constexpr declare::Bounds any_offset{-1e9, 1e9};

double middle_of(Index count) { return static_cast<double>(count - 1) / 2; }

Vec offset_of(const ArraySpec& scan, const Parameters& parameters, bool vectors) {
  return {parameters.real("x", 0), parameters.real("y", 0),
          volume_level(scan, parameters, vectors)};
}

double voxel_of(const ArraySpec& scan, const ArraySpec& volume, const Parameters& parameters,
                bool vectors) {
  if (parameters.has("voxel")) return parameters.real("voxel");
  if (volume.axes[2].spacing > 0) return volume.axes[2].spacing;
  if (vectors) return 1;
  const Beam beam = beam_of(scan, parameters);
  return beam.pixel / beam.magnification();
}

ViewVectors circular_view(const Beam& beam, double angle) {
  const Vec back{std::sin(angle), std::cos(angle), 0};
  const Vec side{back.y, -back.x, 0};
  const Vec up{0, 0, 1};
  const Vec across = (side * std::cos(beam.tilt) + up * std::sin(beam.tilt)) * beam.pixel;
  const Vec down = (up * std::cos(beam.tilt) - side * std::sin(beam.tilt)) * beam.pixel_height;
  return {back * (beam.divergent ? beam.source : -1),
          back * (beam.source - beam.detector) - across * beam.center - down * beam.center_row,
          across, down};
}

ViewVectors given_view(const double* numbers, const ProjectionGeometry& geometry) {
  const auto triple = [&](int i) { return Vec{numbers[i], numbers[i + 1], numbers[i + 2]}; };
  return {
      triple(0),
      triple(3) - triple(6) * middle_of(geometry.columns) - triple(9) * middle_of(geometry.rows),
      triple(6), triple(9)};
}

/// The volume, with the voxel around it that interpolation reaches, must lie before the source.
void check_view(const ViewVectors& view, const ProjectionGeometry& geometry, std::size_t index) {
  const Vec normal = view.across.cross(view.down);
  const double facing = normal.dot(geometry.divergent ? view.corner - view.source : view.source);
  if (!std::isnormal(facing) || !std::isfinite(view.corner.dot(view.corner)))
    throw InputError(
        fmt::format("no ray of view {} crosses its detector; check its vectors", index));
  const Vec half{middle_of(geometry.width), middle_of(geometry.height), middle_of(geometry.depth)};
  const double reach = std::abs(normal.x) * (half.x + 2) + std::abs(normal.y) * (half.y + 2) +
                       std::abs(normal.z) * (half.z + 2);
  if (geometry.divergent && std::copysign(1.0, facing) * normal.dot(half - view.source) <= reach) {
    throw InputError(fmt::format(
        "in view {} the source is inside the volume, or level with part of it; the volume is {:g} "
        "by {:g} wide. Check source_distance and the pixel size, or lower size or voxel",
        index, geometry.voxel * static_cast<double>(geometry.width),
        geometry.voxel * static_cast<double>(geometry.height)));
  }
}

void read_distances(const ArraySpec& scan, Beam& beam) {
  beam.source = scan.attributes[attribute::source_distance].value_or(0);
  beam.detector = scan.attributes[attribute::detector_distance].value_or(0);
  Names missing;
  if (!(beam.source > 0)) missing.emplace_back("source_distance");
  if (!(beam.detector > 0)) missing.emplace_back("detector_distance");
  if (scan.axes[2].spacing == 0) missing.emplace_back("pixel");
  if (!missing.empty()) {
    throw InputError(
        fmt::format("the scan does not say its {}; a scan_geometry stage takes that, as in --set "
                    "geometry.{}=MILLIMETRES",
                    join(missing), missing.front()));
  }
  if (beam.detector < beam.source) {
    throw InputError(
        fmt::format("the detector would lie between the source and the axis: detector_distance, "
                    "{:g}, counts from the source, and source_distance is {:g}",
                    beam.detector, beam.source));
  }
  if (!beam.cone && beam.tilt != 0) throw InputError("a fan has no tilt; is the beam a cone?");
}

/// A curved detector's rays must run forwards, and be nearer to the horizontal than to z.
void check_arc(const ArraySpec& scan, const Beam& beam) {
  constexpr double steepest = 35 * degree;
  if (!beam.divergent)
    throw InputError(
        "a curved detector is centred on the source, so the beam must be a fan or a cone; or set "
        "detector_shape to flat");
  if (beam.tilt != 0)
    throw InputError(
        "a curved detector cannot have a tilt; set tilt to 0, or detector_shape to flat");
  const auto furthest = [&](int axis, double from) {
    return std::max(from, static_cast<double>(scan.extent(axis) - 1) - from);
  };
  // An offset detector that a filter has widened need not be filtered again.
  const double limit = scan.attributes[attribute::columns_before] ? 89 * degree : widest_arc;
  const double arc = furthest(2, beam.center) * beam.pixel / beam.detector;
  if (arc > limit)
    throw InputError(
        fmt::format("the curved detector reaches {:.4g} degrees from the axis, and the limit is "
                    "{:.3g}; check pixel, which is a length of arc, detector_distance and center",
                    arc / degree, limit / degree));
  const double rise = std::atan(furthest(1, beam.center_row) * beam.pixel_height / beam.detector);
  if (beam.cone && rise > steepest)
    throw InputError(
        fmt::format("the curved detector reaches {:.4g} degrees from the source's plane, and the "
                    "limit is {:.3g}; check pixel_height, detector_distance and center_row",
                    rise / degree, steepest / degree));
}

/// The least and the greatest row that the box from `low` to `high` falls on.
std::pair<double, double> rows_of_box(const ProjectionGeometry& geometry, const ViewVectors& view,
                                      Vec low, Vec high) {
  const Vec normal = view.across.cross(view.down);
  const Vec upright = normal.cross(view.across);
  const auto row_of = [&](Vec point) {
    const Vec ray = geometry.divergent ? point - view.source : view.source;
    const Vec hit = geometry.is_curved()
                        ? view.source + ray * (std::hypot(view.across.x, view.across.y) /
                                               geometry.arc_step / std::hypot(ray.x, ray.y))
                        : point + ray * (normal.dot(view.corner - point) / normal.dot(ray));
    return (hit - view.corner).dot(upright) / view.down.dot(upright);
  };
  // On a plane, a box's shadow is the hull of its corners' shadows. On a cylinder, its points that
  // are nearest to the source can fall further out.
  Numbers rows;
  for (const double z : {low.z, high.z}) {
    for (int corner = 0; corner < 4; ++corner)
      rows.push_back(row_of({corner % 2 == 0 ? low.x : high.x, corner < 2 ? low.y : high.y, z}));
    if (geometry.is_curved())
      rows.push_back(row_of(
          {std::clamp(view.source.x, low.x, high.x), std::clamp(view.source.y, low.y, high.y), z}));
  }
  return {std::ranges::min(rows), std::ranges::max(rows)};
}

}  // namespace

std::vector<ParameterDeclaration> beam_parameters() {
  using declare::real;
  constexpr const char* own = "the scan's own";
  return {
      {.name = "beam",
       .type = ParameterType::choice,
       .automatic = own,
       .choices = {"parallel", "fan", "cone"},
       .help = "The shape of the beam. In a fan, each row is a slice of its own."},
      real("source_distance", own, any_length, "The distance from the source to the rotation axis.",
           "mm"),
      real("detector_distance", own, any_length, "The distance from the source to the detector.",
           "mm"),
      real("pixel", own, any_length, "The distance from one detector column to the next.", "mm"),
      real("pixel_height", "the scan's own, or pixel", any_length,
           "The distance from one detector row to the next.", "mm"),
      real("center_row", "the detector's middle", {-1e6, 1e6},
           "The row that is level with the source.", "0-based row"),
      real("tilt", "the scan's own, or 0", {-45, 45},
           "How far the detector is turned in its plane, its columns rising towards +z.",
           "degrees"),
      declare::added(
          declare::choice("detector_shape", {"automatic", "flat", "curved"},
                          "A curved detector is part of a cylinder about the source, with its "
                          "columns at equal angles. automatic is the scan's own, or flat."),
          "automatic")};
}

ArraySpec with_beam(ArraySpec scan, const Parameters& parameters) {
  Attributes& attributes = scan.attributes;
  if (parameters.has("beam")) attributes.set(attribute::geometry, parameters.choice("beam"));
  for (const char* name : {"source_distance", "detector_distance", "center_row", "tilt"}) {
    if (parameters.has(name)) attributes.set(std::string("beam.") + name, parameters.real(name));
  }
  const std::string shape =
      parameters.has("detector_shape") ? parameters.choice("detector_shape") : "";
  if (shape == "curved") attributes.set(attribute::detector_shape, shape);
  if (shape == "flat") attributes.erase(attribute::detector_shape);
  const double across = attributes[attribute::column_step].value_or(1);
  const double down = attributes[attribute::row_step].value_or(1);
  double width = scan.axes[2].spacing / across;
  double height = scan.axes[1].spacing / down;
  if (parameters.has("pixel") && std::abs(height - width) <= 1e-15 * width) height = 0;
  width = parameters.real("pixel", width);
  height = parameters.real("pixel_height", height > 0 ? height : width);
  scan.axes[2].spacing = width * across;
  scan.axes[1].spacing = height * down;
  return scan;
}

ParameterDeclaration center_parameter() {
  return declare::real("center", "the scan's own, or the detector's middle", {-1e6, 1e6},
                       "Where the rotation axis falls on the detector.", "0-based column");
}

std::vector<ParameterDeclaration> placing_parameters(bool sizes) {
  using declare::integer;
  using declare::real;
  std::vector all{center_parameter()};
  if (sizes) {
    all.push_back(integer("size", "the detector's width", {1, 32768},
                          "The width and height of each slice.", "voxels"));
    all.push_back(integer("slices", "the detector's rows", {1, 32768},
                          "The number of slices. It applies only with a cone, a tilt or vectors."));
  }
  constexpr const char* unit = "mm, or pixels";
  all.push_back(real("voxel",
                     sizes ? "a pixel, as large as it is at the axis"
                           : "the volume's own, or that of a pixel at the axis",
                     any_length, "A voxel's side.", unit));
  all.push_back(
      real("x", 0.0, any_offset, "The x of the volume's middle, measured from the axis.", unit));
  all.push_back(
      real("y", 0.0, any_offset, "The y of the volume's middle, measured from the axis.", unit));
  all.push_back(real("z", "0, or level with the rows of a lab scanner's scan", any_offset,
                     "The z of the volume's middle, measured from the source's plane. It applies "
                     "only with a cone, a tilt or vectors.",
                     unit));
  return all;
}

Port vectors_port() {
  return {"vectors",
          "The geometry of a scan that is not circular, as twelve numbers for each view: the "
          "source (or a parallel beam's direction), the detector's middle, and its steps to the "
          "next column and row.",
          true, Port::Role::given};
}

Beam beam_of(const ArraySpec& scan, const Parameters& parameters) {
  const Attributes& attributes = scan.attributes;

  Beam beam{.cone = attributes[attribute::geometry] == "cone"};
  beam.divergent = beam.cone || attributes[attribute::geometry] == "fan";
  if (scan.axes[2].spacing > 0) beam.pixel = scan.axes[2].spacing;
  beam.pixel_height = scan.axes[1].spacing > 0 && scan.axes[2].spacing > 0
                          ? scan.axes[1].spacing
                          : beam.pixel * attributes[attribute::row_step].value_or(1) /
                                attributes[attribute::column_step].value_or(1);
  const double middle = attributes[attribute::middle].value_or(middle_of(scan.extent(2)));
  beam.center = parameters.real("center", attributes[attribute::center].value_or(middle));
  beam.center_row = attributes[attribute::center_row].value_or(middle_of(scan.extent(1)));
  beam.tilt = attributes[attribute::tilt].value_or(0) * degree;
  if (parameters.has("center")) beam.center += attributes[attribute::columns_before].value_or(0);
  const std::string& shape = attributes[attribute::detector_shape];
  beam.curved = shape == "curved";
  if (!beam.curved && !shape.empty() && shape != "flat")
    throw InputError("the scan's detector_shape is '" + shape + "', but must be flat or curved");
  if (beam.divergent) read_distances(scan, beam);
  if (beam.curved) check_arc(scan, beam);
  return beam;
}

double volume_level(const ArraySpec& scan, const Parameters& parameters, bool vectors) {
  if (parameters.has("z")) return parameters.real("z");
  if (vectors || scan.attributes[attribute::volume] != "rows") return 0;
  const Beam beam = beam_of(scan, parameters);
  return beam.is_planar() ? 0
                          : (middle_of(scan.extent(1)) - beam.center_row) * beam.pixel_height /
                                beam.magnification();
}

ArraySpec volume_of(const InputSpecs& inputs, const Parameters& parameters) {
  const bool vectors = inputs.contains("vectors");
  const ArraySpec& scan = vectors ? scan_of(inputs) : scan_with_angles(inputs);
  const bool planar = !vectors && beam_of(scan, parameters).is_planar();
  if (planar && parameters.has("slices"))
    throw InputError(
        "slices is for a cone, a tilt or vectors; here each row gives one, and select takes fewer");
  const Index seen = scan.extent(2) * (scan.attributes[attribute::detector] == "offset" ? 2 : 1);
  const Index size = parameters.has("size") ? parameters.integer("size") : seen;
  // Voxels are as tall as a selected column is wide.
  const double height = planar || vectors ? 1
                                          : scan.attributes[attribute::row_step].value_or(1) /
                                                scan.attributes[attribute::column_step].value_or(1);
  const Index slices =
      parameters.has("slices")
          ? parameters.integer("slices")
          : std::max<Index>(1, std::lround(height * static_cast<double>(scan.extent(1))));
  ArraySpec volume{.axes = {{"z", slices}, {"y", size}, {"x", size}}};
  const bool metric = scan.axes[2].spacing > 0;
  const double voxel = metric ? voxel_of(scan, volume, parameters, vectors) : 0;
  for (Axis& axis : volume.axes) axis.spacing = voxel;
  if (planar) volume.axes[0].spacing = scan.axes[1].spacing;
  volume.attributes.set(attribute::unit, metric ? "1/mm" : "1/pixel");
  volume.attributes.set(attribute::geometry, scan.attributes[attribute::geometry].empty()
                                                 ? "parallel"
                                                 : scan.attributes[attribute::geometry]);
  if (!vectors) volume.attributes.set(attribute::center, beam_of(scan, parameters).center);
  return volume;
}

ArraySpec solved_volume(const InputSpecs& inputs, const Parameters& parameters) {
  constexpr double beyond_detector = 1.6;
  ArraySpec volume = volume_of(inputs, parameters);
  if (parameters.choice("margin") == "none" || inputs.contains("vectors") ||
      inputs.contains("start") || inputs.contains("mask"))
    return volume;
  const ArraySpec& scan = inputs.at("input");
  const Beam beam = beam_of(scan, parameters);
  const double voxel = voxel_of(scan, volume, parameters, false);
  const Vec offset = offset_of(scan, parameters, false);
  const double aside = std::max(std::abs(offset.x), std::abs(offset.y));
  double radius = static_cast<double>(scan.extent(2)) / 2 * beam.pixel / beam.magnification();
  if (scan.attributes[attribute::detector] == "offset") radius *= 2;
  if (scan.attributes[attribute::object] == "wider") radius *= beyond_detector;
  if (beam.divergent) radius = std::min(radius, 0.7 * beam.source - 2 * aside - 4 * voxel);
  const auto cover = [&](int axis, double half) {
    const double lacking =
        std::ceil(half / voxel - static_cast<double>(volume.extent(axis)) / 2 - 1e-6);
    volume.axes[axis].size += 2 * static_cast<Index>(std::clamp(lacking, 0.0, 1e5));
  };
  for (const int axis : {1, 2}) cover(axis, radius + aside);
  const double spread = beam.divergent ? radius / beam.source : 0;
  for (const double row : {-0.5, static_cast<double>(scan.extent(1)) - 0.5}) {
    const double height = (row - beam.center_row) * beam.pixel_height / beam.magnification();
    if (!beam.is_planar()) cover(0, std::abs(height - offset.z) + std::abs(height) * spread);
  }
  return volume;
}

bool check_geometry(const ArraySpec& scan, const ArraySpec& volume, const InputSpecs& inputs,
                    const Parameters& parameters) {
  if (!inputs.contains("vectors")) return projection_geometry(scan, volume, parameters, {}).planar;
  const ArraySpec& vectors = inputs.at("vectors");
  if (scan.attributes[attribute::detector_shape] == "curved")
    throw InputError("vectors describe a flat detector, but this scan's is curved");
  if (vectors.size() != 12 * scan.extent(0) || vectors.extent(-1) != 12) {
    throw InputError(fmt::format("its vectors must be 12 numbers for each of the {} views, not {}",
                                 scan.extent(0), describe(vectors)));
  }
  if (scan.attributes[attribute::geometry] != "cone" &&
      scan.attributes[attribute::geometry] != "parallel")
    throw InputError(
        "with vectors, a scan_geometry stage must say whether the beam is a cone or parallel");
  return false;
}

Derivation derive_back_projection(const InputSpecs& inputs, const Parameters& parameters) {
  const ArraySpec volume = volume_of(inputs, parameters);
  if (!check_geometry(inputs.at("input"), volume, inputs, parameters))
    return {.outputs = {volume}, .mixed_axes = {0, 1, 2}};
  return {.outputs = {volume}, .mixed_axes = {1, 2}, .splits = {{"row", "z"}}};
}

ProjectionGeometry projection_geometry(const ArraySpec& scan, const ArraySpec& volume,
                                       const Parameters& parameters,
                                       const std::vector<double>& vectors) {
  const Beam beam = vectors.empty()
                        ? beam_of(scan, parameters)
                        : Beam{.divergent = scan.attributes[attribute::geometry] == "cone"};
  ProjectionGeometry geometry{vectors.empty() && beam.is_planar(),
                              beam.divergent,
                              scan.extent(1),
                              scan.extent(2),
                              volume.extent(0),
                              volume.extent(1),
                              volume.extent(2),
                              voxel_of(scan, volume, parameters, !vectors.empty()),
                              vectors.empty() ? beam.magnification() : 1};
  if (beam.curved) geometry.arc_step = beam.pixel / beam.detector;
  geometry.center = beam.center;
  if (geometry.planar && geometry.depth != geometry.rows)
    throw InputError(fmt::format("the volume has {} slices, but the scan {} rows", geometry.depth,
                                 geometry.rows));
  const Vec middle{middle_of(geometry.width), middle_of(geometry.height),
                   middle_of(geometry.depth)};
  const Vec offset = offset_of(scan, parameters, !vectors.empty());
  const auto place = [&](Vec point) { return (point - offset) * (1 / geometry.voxel) + middle; };
  for (Index i = 0; i < scan.extent(0); ++i) {
    const ViewVectors world = vectors.empty()
                                  ? circular_view(beam, scan.attributes[attribute::angles].at(i))
                                  : given_view(&vectors.at(12 * i), geometry);
    ViewVectors view{geometry.divergent ? place(world.source) : world.source, place(world.corner),
                     world.across * (1 / geometry.voxel), world.down * (1 / geometry.voxel)};
    if (geometry.planar) {
      view.source.z = view.corner.z = 0;
      view.down = {0, 0, 1};
    }
    check_view(view, geometry, geometry.views.size());
    geometry.views.push_back(view);
  }
  geometry.band_limited = takes_fourier_pair(geometry, parameters);
  return geometry;
}

Range rows_meeting(const ProjectionGeometry& geometry, const ViewVectors& view, Range slices) {
  if (geometry.planar) return slices;
  const auto [low, high] =
      rows_of_box(geometry, view, {-1, -1, static_cast<double>(slices.from - 1)},
                  {static_cast<double>(geometry.width), static_cast<double>(geometry.height),
                   static_cast<double>(slices.to)});
  const auto rows = static_cast<double>(geometry.rows);
  return {static_cast<Index>(std::clamp(std::floor(low), 0.0, rows)),
          static_cast<Index>(std::clamp(std::ceil(high) + 1, 0.0, rows))};
}

Band band_of(const ArraySpec& scan, const ArraySpec& volume, const Parameters& parameters,
             Range slices) {
  const ProjectionGeometry geometry = projection_geometry(scan, volume, parameters, {});
  auto low = static_cast<double>(geometry.rows);
  double high = 0;
  for (const ViewVectors& view : geometry.views) {
    const auto [least, greatest] =
        rows_of_box(geometry, view, {0, 0, static_cast<double>(slices.from)},
                    {static_cast<double>(geometry.width - 1),
                     static_cast<double>(geometry.height - 1), static_cast<double>(slices.to - 1)});
    low = std::min(low, least);
    high = std::max(high, greatest);
  }
  const auto rows = static_cast<double>(geometry.rows);
  Band band{{static_cast<Index>(std::clamp(low - 1, 0.0, rows - 1)),
             static_cast<Index>(std::min(high + 3, rows))},
            parameters};
  const double shift =
      static_cast<double>(slices.from) + middle_of(slices.size()) - middle_of(geometry.depth);
  band.parameters.values["slices"] = slices.size();
  band.parameters.values["z"] = volume_level(scan, parameters, false) + shift * geometry.voxel;
  return band;
}

}  // namespace lockstep::ct
