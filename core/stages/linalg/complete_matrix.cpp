#include <cmath>

#include <fmt/format.h>

#include "core/stage/solver.hpp"
#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/low_rank.hpp"

namespace lockstep::linalg {
namespace {

StageExample complete_matrix_example(Draw& draw) {
  const Array whole = draw.array(any_matrix(draw, 50));
  const Array holed = array_from(whole.spec(), [parts = parts_of(whole)](Index i) {
    return i > 1 && Random(1).uniform(i / 2) < 0.3 ? std::nan("") : parts.at(i);
  });
  return {{{"input", holed}}, few_steps({})};
}

}  // namespace

Index completion_rank(MatrixShape shape, Index known, const Parameters& parameters) {
  if (known == 0) throw InputError("every entry is NaN, so there is nothing to go by");
  if (parameters.has("rank")) return parameters.integer("rank");
  return (known - 1) / (3 * (shape.rows + shape.columns)) + 1;
}

StageDeclaration complete_matrix() {
  return iterative(
      on_a_matrix(
          {.name = "complete_matrix",
           .summary = "Fills in the entries that are NaN, from a matrix of low rank.",
           .definition = fmt::format(
               "X starts at 0. Step k takes X + {} (X - the X before), puts in the known\n"
               "entries, and shrinks the singular values of its `randomized_svd` (one pass, {}\n"
               "extra directions) by a threshold t.\n"
               "t is max({}^k, weight) times the greatest singular value of the input with 0\n"
               "for the missing entries. If the first singular value beyond the rank, which is\n"
               "the level of the noise, is greater, t is that value.\n"
               "With soft-impute (Mazumder et al.), each value loses t. With pca (Josse and\n"
               "Husson), a value v loses t^2 / v, and the columns' means are subtracted from\n"
               "the input, and again before each decomposition.",
               completion_momentum, completion_extra, completion_decay),
           .citations = {"Mazumder, Hastie and Tibshirani (2010), J. Mach. Learn. Res. 11, 2287",
                         "Josse and Husson (2012), J. SFdS 153(2), 79"},
           .outputs = {{"output", "The known entries as they were, and X for the rest."},
                       {"low_rank", "The estimate X of low rank."}},
           .parameters = {integer("rank", "known entries / (3 (rows + columns)), rounded up", {1},
                                  "The greatest rank of X, not counting any means of the columns."),
                          real("weight", 3e-5, {0, 1},
                               "The final threshold, relative to the greatest singular value. A "
                               "larger one smooths more."),
                          seed(),
                          added(
                              choice("units", {"automatic", "same"},
                                     "With automatic, a real matrix's columns are scaled to about "
                                     "one size if their sizes differ by over tenfold, or its rows "
                                     "if theirs differ by over a hundredfold. Those that are only "
                                     "noise stay small, and a table in long form is refused."),
                              "same"),
                          added(choice("method", {"pca", "soft-impute"},
                                       "The method. With pca, each column has a mean of its own, "
                                       "and the values shrink less."),
                                "soft-impute")},
           .counters = {{"blank",
                         "{} rows or columns have no known entry, so nothing can be said of them; "
                         "such a column is 0, and such a row is the columns' means or 0"}},
           .example = complete_matrix_example,
           .derive =
               [](const InputSpecs& inputs, const Parameters& parameters) {
                 return derive_low_rank(inputs, parameters, 2);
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

}  // namespace lockstep::linalg
