#include <algorithm>

#include <fmt/format.h>

#include "core/stages/declarations.hpp"
#include "core/stages/primitives/definitions.hpp"

namespace lockstep::primitives {
namespace {

Derivation derive_matmul(const InputSpecs& inputs, const Parameters& /*parameters*/) {
  const ArraySpec& left = inputs.at("input");
  const ArraySpec& right = inputs.at("right");
  const MatmulShape product = product_of(left, right);
  Shape shape = left.shape();
  shape.pop_back();
  if (right.rank() > 1) shape.push_back(product.columns);
  const ArraySpec spec{left.dtype, unnamed_axes(shape), {}};
  return {.outputs = {spec},
          .mixed_axes = last_axes(spec, (left.rank() > 1 ? 1 : 0) + (right.rank() > 1 ? 1 : 0))};
}

StageExample matmul_example(Draw& draw) {
  const Index depth = draw.size(600);
  return {{{"input", draw.image({draw.size(100), depth})},
           {"right", draw.image({depth, draw.size(100)})}},
          {}};
}

}  // namespace

MatmulShape product_of(const ArraySpec& left, const ArraySpec& right) {
  const auto refuse = [&](const char* why) {
    return InputError(
        fmt::format("{} cannot be multiplied by {}: {}", describe(left), describe(right), why));
  };
  if (left.rank() < 1 || right.rank() < 1) throw refuse("a scalar is no matrix");
  const Planes a = planes_of(left);
  const Planes b = right.rank() == 1 ? Planes{1, right.size(), 1} : planes_of(right);
  if (a.width != b.height) throw refuse("the left's columns must be as many as the right's rows");
  if (right.rank() > 2) {
    const Shape ours = left.shape();
    const Shape theirs = right.shape();
    if (ours.size() != theirs.size() || !std::equal(ours.begin(), ours.end() - 2, theirs.begin())) {
      throw refuse("two stacks of matrices must have the same leading axes");
    }
  }
  return {a.count, a.height, a.width, b.width, right.rank() <= 2};
}

StageDeclaration matmul() {
  return {.name = "matmul",
          .summary = "Multiplies matrices.",
          .definition =
              "out[i, j] = the sum over k of input[i, k] right[k, j], for each matrix of a\n"
              "stack. A vector is a row on the left and a column on the right, as in NumPy.",
          .inputs = {{"input", "A vector, a matrix or a stack of them."},
                     {"right", "A vector, a matrix, or a matrix for each of the stack."}},
          .outputs = {{"output", "The products."}},
          .comparison = {.plain_sums = true},
          .example = matmul_example,
          .derive = derive_matmul};
}

}  // namespace lockstep::primitives
