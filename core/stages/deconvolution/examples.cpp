#include "core/stages/examples/families.hpp"

namespace lockstep::selftest {
namespace {

Example blurred(Draw& draw, ParameterValues parameters) {
  Example example = on_images(draw, std::move(parameters), 1, 100);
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

/// Counts are not negative, and a transform loses those that are far below the brightest.
Example counts(Draw& draw) {
  if (draw.values != Draw::Values::zero) draw.values = Draw::Values::positive;
  return blurred(draw, {{"iterations", Index{3}},
                        {"acceleration", draw.one_of({"none", "biggs"})},
                        {"tv", draw.integer(0, 1) == 0 ? 0 : 0.002}});
}

}  // namespace

Examples deconvolution_examples() {
  return {
      {"wiener", [](Draw& draw) { return blurred(draw, {{"balance", draw.real(0.001, 0.1)}}); }},
      {"richardson_lucy", counts}};
}

}  // namespace lockstep::selftest
