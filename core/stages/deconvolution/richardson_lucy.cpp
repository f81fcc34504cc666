#include <fmt/format.h>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/deconvolution/blur_model.hpp"
#include "core/stages/deconvolution/definitions.hpp"
#include "core/stages/deconvolution/tiles.hpp"
#include "core/stages/filters/definitions.hpp"
#include "core/stages/images/definitions.hpp"
#include "core/stages/images/volumes.hpp"

namespace lockstep::deconvolution {
namespace {

std::vector<ArraySpec> estimate_state(const InputSpecs& inputs, const Parameters& parameters) {
  const Volumes grid = layout_of(inputs, parameters).grid;
  const ArraySpec estimate = images::resized(inputs.at("input"), grid);
  const ArraySpec extra = parameters.choice("acceleration") == "none" ? scalar() : estimate;
  ArraySpec one{DType::float32, {estimate.axes.end() - grid.dimensions, estimate.axes.end()}, {}};
  if (const Index psfs = layout_of(inputs, parameters).psfs; psfs > 1)
    one.axes.insert(one.axes.begin(), {"c", psfs});
  return {estimate, extra,
          extra,    images::resized(one, grid.half_spectrum()).as(DType::complex64),
          one,      {DType::float32, {{"volume", grid.count}}, {}}};
}

/// Counts are not negative, and a transform loses those that are far below the brightest.
StageExample richardson_lucy_example(Draw& draw) {
  if (draw.values != Draw::Values::zero) draw.values = Draw::Values::positive;
  return blurred_example(draw, {{"iterations", Index{3}},
                                {"acceleration", draw.one_of({"none", "biggs"})},
                                {"tv", draw.integer(0, 1) == 0 ? 0 : 0.002}});
}

}  // namespace

StageDeclaration richardson_lucy() {
  return filters::around_missing(iterative(
      deconvolving(
          {.name = "richardson_lucy",
           .summary = "Deconvolves photon counts by Richardson-Lucy iteration.",
           .definition = fmt::format(
               "Let y = max(input, 0), and let m be its mean in each image or volume. x starts\n"
               "at m. With y and 1 taken as 0 in the padding (Bertero and Boccacci), let\n"
               "  c = H'(y / max(H x + background, {} m)) and w = H'1.\n"
               "A step multiplies x by max(0, 1 + (c - w) / max(w, {})), and divides it by\n"
               "  1 + tv D'(D x / sqrt(|D x|^2 + ({} m)^2))\n"
               "(Dey et al.), with D as in `tv_denoise`. With acceleration (Biggs and\n"
               "Andrews), the next step starts from max(x + a (x - the x before), {} x), where\n"
               "a is the inner product of the last two steps over the squared norm of the\n"
               "earlier one, clamped to [0, 1].",
               least_blurred, least_weight, least_gradient, least_extrapolated),
           .citations = {"Richardson (1972), J. Opt. Soc. Am. 62, 55",
                         "Lucy (1974), Astron. J. 79, 745",
                         "Bertero and Boccacci (2005), Astron. Astrophys. 437, 369",
                         "Dey et al. (2006), Microsc. Res. Tech. 69, 260",
                         "Biggs and Andrews (1997), Appl. Opt. 36, 1766"},
           .parameters =
               {choice("acceleration", {"none", "biggs"},
                       "The method of acceleration. With biggs, it needs several times fewer "
                       "iterations."),
                real("tv", 0.0, {0, 0.1},
                     "The weight of the total variation, which holds noise down; 0.002 is usual.")},
           .example = richardson_lucy_example},
          streamed_richardson_lucy),
      {.moving = {{"estimate"},
                  {"ahead"},
                  {.name = "change", .role = Port::Role::auxiliary, .floor = "estimate"}},
       .fixed = {{"transfer"}, {"weight"}, {"level"}},
       .state = estimate_state,
       .residual = "||H x + background - y|| / ||y|| as the step begins",
       .iterations = 30}));
}

}  // namespace lockstep::deconvolution
