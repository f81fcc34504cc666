#include "core/stages/ct/random_scans.hpp"

#include "core/stages/ct/geometry.hpp"
#include "core/stages/phantoms/parallel_scan.hpp"
#include "core/stages/phantoms/scans.hpp"

namespace lockstep::ct {

Array any_scan(Draw& draw) {
  const Index columns = draw.size(200);
  const Index rows = draw.depth(3);
  return draw.array(scan_spec(even_angles(draw.size(90)), rows, columns));
}

StageExample parallel_example(Draw& draw, double span) {
  const Index rows = draw.depth(3);
  const Index views = 3 + draw.size(40);
  return {{{"input", draw.array(scan_spec(even_angles(views, span), rows, draw.size(100)))}}, {}};
}

ArraySpec beam_scan(Draw& draw, const Names& beams, Index views, Index columns, double span) {
  const std::string beam = draw.one_of(beams);
  const Index rows = beam == "cone" ? draw.depth(9) : draw.depth(3);
  if (span == 0) span = draw.integer(0, 1) == 0 ? 360 : draw.real(100, 300);
  ArraySpec spec = scan_spec(even_angles(views, span), rows, columns);
  spec.axes[1].spacing = spec.axes[2].spacing = 100 / static_cast<double>(columns + 20);
  spec.attributes.set(attribute::geometry, beam);
  if (beam != "parallel") {
    spec.attributes.set(attribute::source_distance, draw.real(170, 300));
    spec.attributes.set(attribute::detector_distance, 350);
  }
  if (beam != "fan" && draw.integer(0, 3) == 0)
    spec.attributes.set(attribute::tilt, draw.real(-5, 5));
  // A third of the fans and of the upright cones have a curved detector. The distance decides, as
  // another draw would change the examples that a seed gives.
  if (spec.attributes[attribute::source_distance] > 257 && !spec.attributes[attribute::tilt])
    spec.attributes.set(attribute::detector_shape, "curved");
  return spec;
}

ArraySpec any_beam(Draw& draw, Index most_views, Index most_columns) {
  const Index views = draw.size(most_views);
  return beam_scan(draw, {"parallel", "fan", "cone"}, views, draw.size(most_columns));
}

ParameterValues any_placing(Draw& draw, const ArraySpec& scan) {
  if (draw.integer(0, 1) == 0) return {};
  const double pixel = scan.axes[2].spacing / beam_of(scan, {}).magnification();
  return {{"center", static_cast<double>(scan.extent(2) - 1) * draw.real(0.45, 0.55)},
          {"voxel", pixel * draw.real(0.6, 1.4)},
          {"x", pixel * draw.real(-1, 1)}};
}

ParameterValues with_any_projector(Draw& draw, const ArraySpec& scan, ParameterValues parameters) {
  const Beam beam = beam_of(scan, {});
  if (beam.divergent || !beam.is_planar() || scan.extent(2) < 4 || draw.integer(0, 1) == 0)
    return parameters;
  parameters.erase("voxel");
  parameters["projector"] = "fourier";
  return parameters;
}

StageExample with_any_projector(Draw& draw, StageExample example) {
  example.parameters =
      with_any_projector(draw, example.inputs.at("input").spec(), example.parameters);
  return example;
}

Array with_object(Draw& draw, const ArraySpec& scan) {
  const double radius = 0.3 * static_cast<double>(scan.extent(2)) * scan.axes[2].spacing /
                        beam_of(scan, {}).magnification();
  const Array clean =
      project_ellipsoids(scan, {{0, 0.1 * radius, 0, radius, radius, 99, 0.3 / radius},
                                {0.4 * radius, 0, 0, radius / 4, radius / 4, 99, 1 / radius}});
  const Array noise = draw.array(scan);
  const double unit = draw.values == Draw::Values::all_decades ? 1e12 : draw.scale();
  return array_from(noise.spec(), [&](Index i) { return clean.at(i) * unit + 0.02 * noise.at(i); });
}

StageExample off_axis_example(Draw& draw) {
  const Index views = 40 + draw.size(60);
  const Index columns = 60 + draw.size(100);
  ArraySpec scan = beam_scan(draw, {"parallel", "fan", "cone"}, views, columns, 360);
  scan.attributes.set(attribute::center, static_cast<double>(columns) * draw.real(0.45, 0.55));
  const Array seen = with_object(draw, scan);
  for (const auto key : {attribute::center, attribute::tilt}) scan.attributes.erase(key);
  return {{{"input", Array(scan.as(seen.spec().dtype), seen.memory())}}, {}};
}

StageExample back_projection_example(Draw& draw) {
  const ArraySpec scan = any_beam(draw, 40, 60);
  return {{{"input", draw.array(scan)}}, any_placing(draw, scan)};
}

}  // namespace lockstep::ct
