#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/random.hpp"
#include "core/stage/declare.hpp"
#include "core/stage/solver.hpp"
#include "core/stages/linalg/stages.hpp"
#include "core/stages/primitives/stages.hpp"

namespace lockstep::linalg {
namespace {

using namespace declare;

/// How many of the leading axes make up the matrix's rows.
int row_axes(const ArraySpec& spec, const Parameters& parameters) {
  const std::string frames = parameters.choice("frames");
  if (spec.rank() == 2 && (frames == "none" || frames == "auto")) return 1;
  if (spec.rank() < 2 || frames == "none") {
    throw InputError(fmt::format(
        "it takes a matrix, but its input is {}{}", describe(spec),
        spec.rank() > 2 ? "; for a series of images, set frames to the axis of time" : ""));
  }
  const int last = spec.rank() - 1;
  if (frames == "auto") {
    if (spec.axes[0].name == "sample" || spec.axes[0].name == "c") return last;
    const bool named = spec.axes[0].name == "t" || spec.axes[0].name == "frame";
    return !named && 2 * spec.extent(-1) < std::min(spec.extent(0), spec.extent(-2)) ? last : 1;
  }
  const int axis = primitives::axis_named(spec, frames);
  if (axis != 0 && axis != last)
    throw InputError(fmt::format("frames must be the first or last axis of {}; transpose moves it",
                                 describe(spec)));
  return axis == 0 ? 1 : last;
}

void check_rank(const ArraySpec& spec, const Parameters& parameters) {
  const MatrixShape shape = matrix_of(spec, parameters);
  if (!parameters.has("rank") || parameters.integer("rank") <= shape.shorter()) return;
  throw InputError(fmt::format("rank {} is above that of any {} x {} matrix, which is at most {}",
                               parameters.integer("rank"), shape.rows, shape.columns,
                               shape.shorter()));
}

ArraySpec singular_values(Index count) { return {DType::float32, {{"component", count}}, {}}; }

/// Its outputs are `count` arrays like its input.
Derivation like_input(const InputSpecs& inputs, const Parameters& parameters, std::size_t count) {
  const ArraySpec& spec = inputs.at("input");
  check_rank(spec, parameters);
  // The decomposition works in double precision, on the matrix and on squares of its shorter side.
  const Index side = matrix_of(spec, parameters).shorter();
  const Index element = is_complex(spec.dtype) ? 16 : 8;
  return {.outputs = std::vector(count, spec),
          .mixed_axes = last_axes(spec, spec.rank()),
          .scratch = {.shared = element * (3 * spec.size() + 4 * side * side)}};
}

StageDeclaration on_a_matrix(StageDeclaration stage) {
  stage.inputs = {{"input", "A real or complex matrix, or a series of images."}};
  stage.parameters.push_back({.name = "frames",
                              .type = ParameterType::text,
                              .default_value = "none",
                              .help = "For a series that is taken as pixels x frames, the name of "
                                      "its axis of time, which must be at either end. "
                                      "\"auto\" takes the first, unless the last is under half as "
                                      "long as the others; it stacks a picture's colours."});
  stage.comparison.transform = stage.comparison.spectrum = true;
  stage.elements = Elements::complex;
  return stage;
}

Derivation derive_factors(const InputSpecs& inputs, const Parameters& parameters) {
  Derivation result = like_input(inputs, parameters, 1);
  const ArraySpec& spec = inputs.at("input");
  const Axis components{"component",
                        parameters.has("rank")
                            ? parameters.integer("rank")
                            : std::min<Index>(10, matrix_of(spec, parameters).shorter())};
  const auto split = spec.axes.begin() + row_axes(spec, parameters);
  ArraySpec left{spec.dtype, {spec.axes.begin(), split}, {}};
  ArraySpec right{spec.dtype, {split, spec.axes.end()}, {}};
  left.axes.push_back(components);
  right.axes.insert(right.axes.begin(), components);
  result.outputs.insert(result.outputs.end(), {singular_values(components.size), left, right});
  return result;
}

StageDeclaration factorising(StageDeclaration stage) {
  stage.outputs = {{"output", "left diag(values) right."},
                   {"values", "The singular values, greatest first."},
                   port("left", Port::Role::unjudged,
                        "U. Signs are arbitrary, so it is judged through the output."),
                   port("right", Port::Role::unjudged, "The conjugate transpose of V; likewise.")};
  stage.parameters.insert(stage.parameters.begin(), integer("rank", "10, or all if there are fewer",
                                                            {1}, "How many components it keeps."));
  stage.derive = derive_factors;
  return on_a_matrix(stage);
}

StageDeclaration svd() {
  return factorising(
      {.name = "svd",
       .summary = "Keeps the leading components of the singular value decomposition.",
       .definition = "With input = U S V', the `rank` greatest values of S and their vectors."});
}

StageDeclaration randomized_svd() {
  return factorising(
      {.name = "randomized_svd",
       .summary = "Finds the leading components quickly, from random directions.",
       .definition = "With T the input, or its conjugate transpose if that is taller, Q starts as "
                     "rank + extra\n"
                     "random columns and becomes orth(T' orth(T Q)) in each pass. The result is "
                     "`svd` of T Q Q'\n"
                     "(Halko, Martinsson and Tropp, 2011).",
       .parameters = {integer("extra", 10.0, {0, 1e6}, "Directions beyond the rank."),
                      integer("passes", 3.0, {1, 100}, "More suit values that fall slowly."),
                      seed()}});
}

StageDeclaration svt() {
  return on_a_matrix(
      {.name = "svt",
       .summary = "Shrinks the singular values.",
       .definition =
           "With input = U S V', out = U max(S - t, 0) V', where t is the threshold (absolute) or\n"
           "that times the greatest singular value (relative).",
       .outputs = {{"output", "The matrix of lower rank."},
                   {"values", "The input's singular values."}},
       .parameters = {real("threshold", 0.1, {0}, "What each value loses."),
                      choice("scale", {"relative", "absolute"}, "Of the threshold.")},
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         Derivation result = like_input(inputs, parameters, 1);
         result.outputs.push_back(
             singular_values(matrix_of(inputs.at("input"), parameters).shorter()));
         return result;
       }});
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
               "Minimises the sum of L's singular values plus w sum |S|, with L + S = M, "
               "the input, and\n"
               "w = weight / sqrt(the longer side), by inexact augmented Lagrangians "
               "(Lin, Chen and Ma, 2010).\n"
               "With s = ||M||_2 and t = 0.8 s / min(1.5^(k - 1), 10^7), step k takes S "
               "= M - L + Z shrunk by\n"
               "w t, L = `svt` of M - S + Z by t, and Z = (Z + M - L - S) times the next "
               "t over this one.\n"
               "L starts at 0, and Z at 0.8 s M / max(s, max |M| / w). The automatic weight is\n"
               "max(1, 1.5 max |u| sqrt(the longer side / the shorter)), with u the leading vector "
               "along the\n"
               "longer side, so that what is bright in every frame stays in L.",
           .outputs = {{"output", "The part of low rank, L."}, sparse},
           .parameters = {real("weight", "at least 1", {1e-6, 1e6},
                               "More leaves less in the sparse part.")},
           .derive =
               [](const InputSpecs& inputs, const Parameters& parameters) {
                 return like_input(inputs, parameters, 2);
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

StageDeclaration complete_matrix() {
  return iterative(
      on_a_matrix(
          {.name = "complete_matrix",
           .summary = "Fills in the entries that are NaN, from a matrix of low rank.",
           .definition =
               fmt::format("X starts at 0. Step k takes X + {} (X - the X before), puts the known "
                           "entries in, and shrinks\n"
                           "the values of its `randomized_svd` (one pass, {} extra) by max({}^k, "
                           "weight) times the\n"
                           "greatest value that it finds in the input with 0 for what is missing; "
                           "or, if it is more, by the\n"
                           "first value beyond the rank, which is the level of the noise. That is "
                           "soft-impute. With pca the\n"
                           "columns' means are taken off the input, and again before each "
                           "decomposition, and a value v loses t^2 / v\n"
                           "and not that amount t (Josse and Husson, J. SFdS 153(2), 79, 2012).",
                           completion_momentum, completion_extra, completion_decay),
           .outputs = {{"output", "The known entries as they were, and X for the rest."},
                       {"low_rank", "X."}},
           .parameters =
               {integer("rank", "known entries / (3 (rows + columns)), rounded up", {1},
                        "The most that X has, beside any means."),
                real("weight", 3e-5, {0, 1}, "More is smoother."), seed(),
                added(choice("units", {"automatic", "same"},
                             "Automatic works on real columns of about one size if theirs "
                             "spread over tenfold, or else on such rows over a "
                             "hundredfold. Those that are only noise stay small. It refuses a list "
                             "of entries."),
                      "same"),
                added(choice("method", {"pca", "soft-impute"},
                             "pca gives each column a level of its own, and shrinks less."),
                      "soft-impute")},
           .counters = {{"blank",
                         "{} rows or columns have no known entry, so nothing can be said of them; "
                         "such a column is 0, and such a row is the columns' means or 0"}},
           .derive =
               [](const InputSpecs& inputs, const Parameters& parameters) {
                 return like_input(inputs, parameters, 2);
               }}),
      {.moving = {{"estimate"}, {"previous"}},
       .fixed = {port("scale", Port::Role::given), port("known", Port::Role::given),
                 port("factors", Port::Role::given)},
       .state =
           [](const InputSpecs& inputs, const Parameters& parameters) {
             const ArraySpec& spec = inputs.at("input");
             const MatrixShape shape = matrix_of(spec, parameters);
             return std::vector{
                 spec, spec, scalar(DType::float64), scalar(DType::float64),
                 ArraySpec{DType::float64, {{"line", shape.rows + shape.columns}}, {}}};
           },
       .residual = "the change of X over ||X||",
       .iterations = 500,
       .stop_at = 1e-5});
}

}  // namespace

MatrixShape matrix_of(const ArraySpec& spec, const Parameters& parameters) {
  const Index columns = spec.stride(row_axes(spec, parameters) - 1);
  return {spec.size() / columns, columns};
}

std::vector<double> random_matrix(MatrixShape shape, const Parameters& parameters) {
  const Random random(parameters.integer("seed"));
  std::vector<double> draws(shape.size());
  for (Index i = 0; i < shape.size(); ++i) draws[i] = 2 * random.uniform(i) - 1;
  return draws;
}

Index completion_rank(MatrixShape shape, Index known, const Parameters& parameters) {
  if (known == 0) throw InputError("every entry is NaN, so there is nothing to go by");
  if (parameters.has("rank")) return parameters.integer("rank");
  return (known - 1) / (3 * (shape.rows + shape.columns)) + 1;
}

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

void refuse_not_finite() {
  throw InputError(
      "its matrix holds NaN or infinity; complete_matrix fills in entries that are NaN");
}

std::vector<StageDeclaration> low_rank_stages() {
  return family("low rank", {svd(), randomized_svd(), svt(), robust_pca(), complete_matrix()});
}

}  // namespace lockstep::linalg
