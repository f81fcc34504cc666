#include "core/stages/examples/families.hpp"

namespace lockstep::selftest {
namespace {

Example cropping(Draw& draw) {
  Example example = on_images(draw, {});
  example.parameters.erase("dimensions");
  const ArraySpec& spec = example.inputs["input"].spec();
  example.parameters["select"] = fmt::format("y={}:,x=:{}", draw.integer(0, spec.extent(-2) - 1),
                                             draw.integer(1, spec.extent(-1)));
  return example;
}

Example binning(Draw& draw) {
  const Index factor = draw.integer(1, 4);
  return on_images(draw, {{"factor", factor}, {"op", draw.one_of({"mean", "sum"})}}, factor);
}

std::string any_interpolation(Draw& draw) { return draw.one_of({"linear", "linear", "nearest"}); }

Example warping(Draw& draw) {
  ParameterValues parameters{{"border", any_border(draw)},
                             {"interpolation", any_interpolation(draw)}};
  if (draw.integer(0, 2) == 0) {
    parameters["matrix"] =
        fmt::format("0.9,0.1,0,{},0.2,1,0.1,-2,0,-0.3,1.1,0.5", draw.real(-1, 1));
  } else {
    parameters.insert({{"degrees", draw.real(-180, 180)},
                       {"zoom", draw.real(0.5, 2)},
                       {"shift_x", draw.real(-9, 9)}});
  }
  return {{{"input", draw.images()}}, parameters};
}

/// One picture in several places, since unrelated frames have no shift to find.
Example drifting(Draw& draw) {
  const Index frames = draw.integer(2, 4);
  const Index height = 24 + draw.size(60);
  const Index width = 24 + draw.size(100);
  const Array scene = draw.plain(image_spec({height + 8, width + 8}), 0, draw.scale());
  const Array series = array_from(image_spec({frames, height, width}, draw.dtype), [&](Index i) {
    const Index frame = i / (height * width);
    return scene.at((i / width % height + frame) * (width + 8) + i % width + 6 - 2 * frame);
  });
  return {{{"input", series}}, {{"reference", draw.one_of({"first", "previous"})}}};
}

Example shifting(Draw& draw) {
  const Array frames = draw.images();
  return {
      {{"input", frames}, {"shifts", draw.plain(image_spec({frames.spec().extent(0), 2}), -5, 5)}},
      {{"border", any_border(draw)}}};
}

Example casting(Draw& draw) {
  const Array values = draw.plain(image_spec({draw.size(60), draw.size(300)}), -70000, 70000);
  return {{{"input", values}},
          {{"type", draw.one_of({"float32", "int32", "int16", "uint16", "int64", "uint64"})},
           {"scale", "none"}}};
}

Example labelling(Draw& draw) {
  const Array mask =
      random_array(image_spec({draw.depth(5), draw.size(150), draw.size(300)}, DType::uint8),
                   draw.integer(0, 999), 0, draw.real(1.2, 3));
  return {{{"input", mask}},
          {{"connectivity", draw.one_of({"faces", "full"})}, {"dimensions", draw.integer(2, 3)}}};
}

Example on_a_mask(Draw& draw) {
  Example example = labelling(draw);
  example.parameters.erase("connectivity");
  return example;
}

Example splitting(Draw& draw) {
  Example example = labelling(draw);
  example.inputs["mask"] = example.inputs["input"];
  example.inputs["input"] = draw.plain(example.inputs["mask"].spec(), 0, 1);
  return example;
}

Example measuring(Draw& draw) {
  const Array values = draw.images();
  const Index count = draw.size(40);
  const Array labels =
      array_from(values.spec().as(DType::int32), [random = Random(count), count](Index i) {
        return static_cast<double>(random.bits(i / 5) % (count + 1));
      });
  return {{{"input", values}, {"labels", labels}}, {{"count", static_cast<double>(count)}}};
}

Example scoring(Draw& draw) {
  Example example = on_images(draw, {}, 7);
  example.inputs["truth"] = draw.plain(example.inputs["input"].spec(), 0, draw.scale());
  return example;
}

auto of_images(ParameterValues (*parameters)(Draw&)) {
  return [=](Draw& draw) { return Example{{{"input", draw.images()}}, parameters(draw)}; };
}

ParameterValues some_bins(Draw& draw) { return {{"bins", 2 + draw.size(500)}}; }

}  // namespace

Example on_images(Draw& draw, ParameterValues parameters, Index least, Index most) {
  const bool volumes = draw.integer(0, 2) == 0;
  parameters["dimensions"] = Index{volumes ? 3 : 2};
  const auto length = [&](Index longest) { return least - 1 + draw.size(longest); };
  return {{{"input", draw.image(volumes ? Shape{least - 1 + draw.depth(5), length(most / 10),
                                                length(most / 4)}
                                        : Shape{draw.depth(2), length(most / 2), length(most)})}},
          std::move(parameters)};
}

Examples image_examples() {
  return {{"crop", cropping},
          {"pad",
           [](Draw& draw) {
             return on_images(draw, {{"width", draw.size(9)}, {"border", any_border(draw)}});
           }},
          {"flip", of_images([](Draw& draw) {
             return ParameterValues{{"axis", draw.one_of({"x", "y", "z"})}};
           })},
          {"bin", binning},
          {"resize",
           [](Draw& draw) {
             return on_images(draw, {{"percent", draw.integer(30, 170)},
                                     {"interpolation", any_interpolation(draw)}});
           }},
          {"affine", warping},
          {"find_drift", drifting},
          {"undo_drift", shifting},
          {"cast", casting},
          {"rescale",
           of_images([](Draw& draw) { return ParameterValues{{"to_low", draw.real(-3, 0)}}; })},
          {"complex_part",
           [](Draw& draw) {
             return Example{{{"input", draw.array(image_spec({draw.size(100), draw.size(300)},
                                                             DType::complex64))}},
                            {{"part", draw.one_of({"magnitude", "phase", "real", "imaginary"})}}};
           }},
          {"equalize", of_images(some_bins)},
          {"otsu", of_images(some_bins)},
          {"threshold", of_images([](Draw& draw) {
             return ParameterValues{{"level", 0.4 * draw.scale()},
                                    {"keep", draw.one_of({"above", "below"})}};
           })},
          {"label", labelling},
          {"fill_holes", on_a_mask},
          {"distance", on_a_mask},
          {"watershed", splitting},
          {"select_objects",
           [](Draw& draw) {
             const Array labels = array_from(
                 image_spec({draw.depth(3), 4 + draw.size(90), 30 + draw.size(90)}, DType::int32),
                 [random = Random(draw.size(99))](Index i) {
                   return random.bits(i / 2) % 3 == 0 ? 0 : std::floor(static_cast<double>(i) / 9);
                 });
             return Example{{{"input", labels}},
                            {{"min_size", draw.size(6)},
                             {"dimensions", Index{labels.spec().extent(0) > 2 ? 3 : 2}},
                             {"border", draw.one_of({"keep", "drop"})}}};
           }},
          {"find_scaling", of_images([](Draw& draw) {
             return ParameterValues{{"type", draw.one_of({"uint8", "int16", "uint16"})}};
           })},
          {"to_grey",
           [](Draw& draw) {
             return Example{{{"input", draw.array({.axes = {{"sample", draw.integer(2, 4)},
                                                            {"y", draw.size(90)},
                                                            {"x", draw.size(200)}}})}},
                            {}};
           }},
          {"repair_pixels",
           of_images([](Draw& draw) { return ParameterValues{{"factor", draw.real(1, 3)}}; })},
          {"remove_background", of_images([](Draw& draw) {
             return ParameterValues{{"size", 13 + 2 * draw.size(30)},
                                    {"objects", draw.one_of({"bright", "dark"})}};
           })},
          {"regions", measuring},
          {"metrics", scoring}};
}

}  // namespace lockstep::selftest
