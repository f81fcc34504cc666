#include "core/stages/examples/families.hpp"
#include "core/stages/filters/border.hpp"

namespace lockstep::selftest {
namespace {

Example outliers(Draw& draw) {
  return {{{"input", draw.images()}}, {{"threshold", 0.2 * draw.scale()}, {"size", draw.window}}};
}

Example median(Draw& draw) {
  Example example = on_images(draw, {{"size", draw.window}, {"border", any_border(draw)}});
  if (example.parameters["dimensions"] == ParameterValue(Index{3}))
    example.parameters["size"] = std::min<Index>(draw.window, 5);
  return example;
}

Example gaussian(Draw& draw) {
  return on_images(draw, {{"sigma", draw.real(0.5, 5)}, {"border", any_border(draw)}});
}

Example by_shape(Draw& draw, ParameterValues parameters) {
  parameters.insert({{"size", draw.window + 2 * draw.integer(0, 2)},
                     {"shape", draw.one_of({"box", "ball"})},
                     {"border", any_border(draw)}});
  return on_images(draw, parameters, 1, 200);
}

Example bilateral(Draw& draw) {
  return on_images(draw,
                   {{"sigma", draw.real(0.5, 2)},
                    {"sigma_range", draw.real(0.05, 1) * draw.scale()},
                    {"border", any_border(draw)}},
                   1, 100);
}

Example patches(Draw& draw) {
  return on_images(draw,
                   {{"noise", draw.real(0.1, 0.3) * draw.scale()},
                    {"patch", Index{3}},
                    {"window", Index{5}},
                    {"border", any_border(draw)}},
                   1, 60);
}

}  // namespace

std::string any_border(Draw& draw) {
  return draw.one_of({filters::border_names.begin(), filters::border_names.end()});
}

Examples filter_examples() {
  return {
      {"remove_outliers", outliers},
      {"median", median},
      {"gaussian", gaussian},
      {"unsharp", gaussian},
      {"gradient_magnitude",
       [](Draw& draw) { return on_images(draw, {{"border", any_border(draw)}}); }},
      {"bandpass",
       [](Draw& draw) {
         return on_images(draw, {{"small", draw.real(0, 0.7)}, {"large", draw.real(2, 20)}}, 2,
                          150);
       }},
      {"morphology",
       [](Draw& draw) {
         return by_shape(draw, {{"op", draw.one_of({"erode", "dilate", "open", "close"})}});
       }},
      {"top_hat",
       [](Draw& draw) { return by_shape(draw, {{"objects", draw.one_of({"bright", "dark"})}}); }},
      {"estimate_noise", [](Draw& draw) { return Example{on_images(draw, {}, 3).inputs, {}}; }},
      {"bilateral", bilateral},
      {"nonlocal_means", patches},
      {"tv_denoise", [](Draw& draw) {
         return on_images(draw, few_steps({{"noise", draw.real(0.05, 0.3) * draw.scale()}}), 1,
                          150);
       }}};
}

}  // namespace lockstep::selftest
