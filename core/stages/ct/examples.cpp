#include <algorithm>

#include "core/stages/ct/stages.hpp"
#include "core/stages/examples/families.hpp"
#include "core/stages/phantoms/scans.hpp"

namespace lockstep::selftest {
namespace {

/// The volume that it sees is about 60 mm wide, unless its detector is very narrow.
ArraySpec beam_scan(Draw& draw, const Names& kinds, Index views, Index columns, double span = 0) {
  const std::string kind = draw.one_of(kinds);
  const Index rows = kind == "cone" ? draw.depth(9) : draw.depth(3);
  if (span == 0) span = draw.integer(0, 1) == 0 ? 360 : draw.real(100, 300);
  ArraySpec spec = ct::scan_spec(ct::even_angles(views, span), rows, columns);
  spec.axes[1].spacing = spec.axes[2].spacing = 100 / static_cast<double>(columns + 20);
  spec.attributes.set(attribute::geometry, kind);
  if (kind != "parallel") {
    spec.attributes.set(attribute::source_distance, draw.real(170, 300));
    spec.attributes.set(attribute::detector_distance, 350);
  }
  if (kind != "fan" && draw.integer(0, 3) == 0)
    spec.attributes.set(attribute::tilt, draw.real(-5, 5));
  return spec;
}

ArraySpec any_beam(Draw& draw, Index most_views, Index most_columns) {
  const Index views = draw.size(most_views);
  return beam_scan(draw, {"parallel", "fan", "cone"}, views, draw.size(most_columns));
}

ParameterValues placing(Draw& draw, const ArraySpec& scan) {
  if (draw.integer(0, 1) == 0) return {};
  const double pixel = scan.axes[2].spacing / ct::beam_of(scan, {}).magnification();
  return {{"center", static_cast<double>(scan.extent(2) - 1) * draw.real(0.45, 0.55)},
          {"voxel", pixel * draw.real(0.6, 1.4)},
          {"x", pixel * draw.real(-1, 1)}};
}

Example backwards(Draw& draw) {
  const ArraySpec scan = any_beam(draw, 40, 60);
  return {{{"input", draw.array(scan)}}, placing(draw, scan)};
}

Example forwards(Draw& draw) {
  const ArraySpec scan = any_beam(draw, 40, 60);
  const ParameterValues parameters = placing(draw, scan);
  return {{{"input", draw.array(ct::volume_of({{"input", scan}}, {parameters}))},
           {"scan", Array(scan)}},
          parameters};
}

/// Something to find or to fit, with the case's values as noise on it.
Array with_object(Draw& draw, const ArraySpec& scan) {
  const double radius = 0.3 * static_cast<double>(scan.extent(2)) * scan.axes[2].spacing /
                        ct::beam_of(scan, {}).magnification();
  const Array clean =
      ct::project_ellipsoids(scan, {{0, 0.1 * radius, 0, radius, radius, 99, 0.3 / radius},
                                    {0.4 * radius, 0, 0, radius / 4, radius / 4, 99, 1 / radius}});
  const Array noise = draw.array(scan);
  const double unit = draw.values == Draw::Values::all_decades ? 1e12 : draw.scale();
  return array_from(noise.spec(), [&](Index i) { return clean.at(i) * unit + 0.02 * noise.at(i); });
}

Example to_fit(Draw& draw) {
  const Index views = 5 + draw.size(12);
  const ArraySpec scan = beam_scan(draw, {"parallel", "fan", "cone"}, views, 8 + draw.size(20));
  Example example{{{"input", with_object(draw, scan)}}, placing(draw, scan)};
  example.parameters["iterations"] = Index{2};
  if (draw.integer(0, 1) == 0) example.parameters["lower"] = 0.0;
  if (draw.integer(0, 2) == 0) {
    const Array levels = draw.plain(image_spec({scan.extent(2), scan.extent(2)}), 0, 8);
    example.inputs["mask"] = array_from(levels.spec().as(DType::uint8),
                                        [&](Index i) { return std::floor(levels.at(i)); });
  }
  return example;
}

Example in_subsets(Draw& draw) {
  Example example = to_fit(draw);
  example.parameters["subsets"] = draw.integer(1, 4);
  return example;
}

Example raw_or_logged(Draw& draw) {
  const ArraySpec scan = any_beam(draw, 20, 200);
  if (draw.integer(0, 2) == 0)
    return {{{"input", draw.array(scan)}}, {{"holds", "line-integrals"}}};
  const ArraySpec frames{.axes = {{"frame", draw.size(5)}, scan.axes[1], scan.axes[2]}};
  const double unit = draw.scale();
  return {{{"input", draw.plain(scan, 0.1 * unit, 0.5 * unit)},
           {"flats", draw.plain(frames, 0.6 * unit, unit)},
           {"darks", draw.plain(frames, 0, 0.05 * unit)}},
          {}};
}

Example parallel_scan(Draw& draw, double span) {
  const Index rows = draw.depth(3);
  const Index views = 3 + draw.size(40);
  return {
      {{"input", draw.array(ct::scan_spec(ct::even_angles(views, span), rows, draw.size(100)))}},
      {}};
}

Example with_parameters(Example example, const ParameterValues& parameters) {
  example.parameters = parameters;
  return example;
}

/// An object on an axis whose place the scan does not state.
Example off_axis(Draw& draw) {
  const Index views = 40 + draw.size(60);
  const Index columns = 60 + draw.size(100);
  ArraySpec scan = beam_scan(draw, {"parallel", "fan", "cone"}, views, columns, 360);
  scan.attributes.set(attribute::center, static_cast<double>(columns) * draw.real(0.45, 0.55));
  const Array seen = with_object(draw, scan);
  for (const auto key : {attribute::center, attribute::tilt}) scan.attributes.erase(key);
  return {{{"input", Array(scan.as(seen.spec().dtype), seen.memory())}}, {}};
}

Example fading(Draw& draw) {
  const Array seen = off_axis(draw).inputs["input"];
  const double peak = std::max(1e-30, std::ranges::max(values_of(seen)));
  return {{{"input", array_from(seen.spec(),
                                [&](Index i) {
                                  const Index view = i / seen.spec().stride(0);
                                  return seen.at(i) / peak + 0.003 * static_cast<double>(view);
                                })}},
          {}};
}

Example cone_lines(Draw& draw) {
  const bool offset = draw.integer(0, 2) == 0;
  const Index views = 4 + draw.size(40);
  const ArraySpec scan =
      beam_scan(draw, {"fan", "cone"}, views, 4 + draw.size(150), offset ? 360 : 0);
  return {
      {{"input", draw.array(scan)}},
      {{"detector", offset ? "offset" : "centred"},
       {"center", static_cast<double>(scan.extent(2) - 1) * (offset ? draw.real(0.1, 0.9) : 0.5)}}};
}

}  // namespace

Examples beam_examples() {
  return {
      {"scan_geometry",
       [](Draw& draw) {
         return with_parameters(parallel_scan(draw, 180), {{"beam", "parallel"}, {"pixel", 0.1}});
       }},
      {"line_integrals", raw_or_logged},
      {"remove_rings", [](Draw& draw) { return parallel_scan(draw, 180); }},
      {"find_beam_decay", fading},
      {"remove_beam_decay",
       [](Draw& draw) {
         Example example = parallel_scan(draw, 180);
         example.inputs["decay"] = draw.array({.axes = {example.inputs["input"].spec().axes[0]}});
         return example;
       }},
      {"normalize_stripes", [](Draw& draw) { return parallel_scan(draw, 180); }},
      {"wavelet_stripes", [](Draw& draw) { return parallel_scan(draw, 180); }},
      {"find_axis", off_axis},
      {"align_axis",
       [](Draw& draw) {
         const ArraySpec scan = beam_scan(draw, {"cone"}, 3, 3 + draw.size(100));
         return Example{{{"input", draw.array(scan)}},
                        {{"tilt", draw.real(-4, 4)}, {"sense", -1.0}}};
       }},
      {"remove_large_stripes",
       [](Draw& draw) {
         return with_parameters(parallel_scan(draw, 180), {{"snr", 1.5}, {"ratio", 1.2}});
       }},
      {"paganin",
       [](Draw& draw) {
         return with_parameters(parallel_scan(draw, 180),
                                {{"energy", 20.0}, {"distance", 10.0}, {"pixel", 0.002}});
       }},
      {"stitch_360",
       [](Draw& draw) {
         const Example scan = parallel_scan(draw, 360);
         return with_parameters(
             scan, {{"center", static_cast<double>(scan.inputs.at("input").spec().extent(2)) *
                                   draw.real(0.1, 0.9)}});
       }},
      {"find_fan_center",
       [](Draw& draw) {
         const Index views = 40 + draw.size(60);
         ArraySpec scan = beam_scan(draw, {"fan", "cone"}, views, 60 + draw.size(100), 360);
         scan.attributes.set(attribute::center,
                             static_cast<double>(scan.extent(2)) * draw.real(0.45, 0.55));
         return Example{{{"input", with_object(draw, scan)}}, {}};
       }},
      {"circular_mask",
       [](Draw& draw) {
         return Example{{{"input", draw.images()}}, {{"radius", draw.real(0.8, 1.2)}}};
       }},
      {"fdk_filter", cone_lines},
      {"fdk_backproject", backwards},
      {"fourier_backproject", [](Draw& draw) { return parallel_scan(draw, 180); }},
      {"project", forwards},
      {"project_adjoint", backwards},
      {"sirt", to_fit},
      {"sart", in_subsets},
      {"osem", in_subsets},
      {"ct_cgls", to_fit},
      {"ct_tv", to_fit}};
}

}  // namespace lockstep::selftest
