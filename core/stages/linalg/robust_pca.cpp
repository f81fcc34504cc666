#include <algorithm>
#include <cmath>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/low_rank.hpp"

namespace lockstep::linalg {
namespace {

StageExample robust_pca_example(Draw& draw) {
  return {{{"input", draw.array(any_matrix(draw, 40))}}, few_steps({})};
}

}  // namespace

double pursuit_weight(MatrixShape shape, double peak, const Parameters& parameters) {
  const auto longer = static_cast<double>(shape.longer());
  return parameters.real(
             "weight",
             std::max(1.0, 1.5 * peak * std::sqrt(longer / static_cast<double>(shape.shorter())))) /
         std::sqrt(longer);
}

double pursuit_threshold(Index iteration) {
  return 0.8 / std::min(std::pow(1.5, static_cast<double>(iteration - 1)), 1e7);
}

StageDeclaration robust_pca() {
  const Port sparse{.name = "sparse",
                    .help = "The outliers, S.",
                    .role = Port::Role::auxiliary,
                    .floor = "output"};
  return iterative(
      on_a_matrix(
          {.name = "robust_pca",
           .summary = "Splits a matrix into a part of low rank and a sparse one.",
           .definition =
               "For the input M, it minimises the sum of L's singular values plus w sum |S|,\n"
               "subject to L + S = M, by inexact augmented Lagrangians. Here\n"
               "w = weight / sqrt(the longer side).\n"
               "With s = ||M||_2, L starts at 0, and Z at 0.8 s M / max(s, max |M| / w). With\n"
               "t = 0.8 s / min(1.5^(k - 1), 10^7), step k takes\n"
               "  S = M - L + Z, shrunk by w t,\n"
               "  L = `svt` of M - S + Z by t, and\n"
               "  Z = (Z + M - L - S) times the next t over this one.\n"
               "The automatic weight is max(1, 1.5 max |u| sqrt(the longer side / the\n"
               "shorter)), where u is the leading singular vector along the longer side. That\n"
               "keeps in L what is bright in every frame.",
           .citations = {"Lin, Chen and Ma (2010), arXiv:1009.5055"},
           .outputs = {{"output", "The part of low rank, L."}, sparse},
           .parameters = {real("weight", "at least 1", {1e-6, 1e6},
                               "The weight of the sparse part. A larger one leaves less in it.")},
           .example = robust_pca_example,
           .derive =
               [](const InputSpecs& inputs, const Parameters& parameters) {
                 return derive_low_rank(inputs, parameters, 2);
               }}),
      {.moving = {port("low_rank", Port::Role::value),
                  port("multiplier", Port::Role::auxiliary),
                  {.name = "sparse", .role = Port::Role::auxiliary, .floor = "multiplier"}},
       .fixed = {port("scale", Port::Role::given), port("penalty", Port::Role::given)},
       .state =
           [](const InputSpecs& inputs, const Parameters&) {
             const ArraySpec& spec = inputs.at("input");
             return std::vector{spec, spec, spec, scalar(DType::float64), scalar(DType::float64)};
           },
       .residual = "||M - L - S|| / ||M||",
       .stop_at = 1e-7});
}

}  // namespace lockstep::linalg
