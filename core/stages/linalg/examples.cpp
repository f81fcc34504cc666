#include <algorithm>

#include "core/stages/examples/families.hpp"
#include "core/stages/linalg/stages.hpp"

namespace lockstep::selftest {
namespace {

ArraySpec any_matrix(Draw& draw, Index longest, bool may_be_complex = true) {
  const DType type = may_be_complex && draw.integer(0, 2) == 0 ? DType::complex64 : DType::float32;
  return image_spec({3 + draw.size(longest), 3 + draw.size(longest)}, type);
}

Example truncating(Draw& draw) {
  const ArraySpec spec = any_matrix(draw, 60);
  return {{{"input", draw.array(spec)}},
          {{"rank", draw.integer(1, std::ranges::min(spec.shape()))}}};
}

Example incomplete(Draw& draw) {
  const Array whole = draw.array(any_matrix(draw, 50));
  const Array holed = array_from(whole.spec(), [parts = parts_of(whole)](Index i) {
    return i > 1 && Random(1).uniform(i / 2) < 0.3 ? std::nan("") : parts.at(i);
  });
  return {{{"input", holed}}, few_steps({})};
}

/// Half of them are sparse.
Example equations(Draw& draw, ParameterValues parameters, bool counts) {
  const ArraySpec spec = any_matrix(draw, 300, !counts);
  const Array dense = draw.plain(spec, counts ? 0 : -0.5, 1);
  if (counts && draw.values == Draw::Values::signed_values) draw.values = Draw::Values::positive;
  Example example{{{"input", dense}}, few_steps(std::move(parameters))};
  const DType type = in_precision(spec.dtype, draw.dtype);
  if (draw.integer(0, 1) == 0) {
    SparseMatrix sparse{spec.as(type)};
    for (Index i = spec.size() / 8; i >= 0; --i) {
      sparse.rows.push_back(draw.integer(0, spec.extent(0) - 1));
      sparse.columns.push_back(draw.integer(0, spec.extent(1) - 1));
    }
    sparse.values = draw.plain(image_spec({std::ssize(sparse.rows)}, type), counts ? 0 : -0.5, 1);
    example.inputs = linalg::sparse_parts(sparse);
  }
  example.inputs["rhs"] = draw.array(image_spec(
      {spec.extent(0)}, !counts && draw.integer(0, 3) == 0 ? DType::complex64 : DType::float32));
  return example;
}

}  // namespace

Examples matrix_examples() {
  return {
      {"svd", truncating},
      {"randomized_svd", truncating},
      {"svt",
       [](Draw& draw) {
         return Example{{{"input", draw.array(any_matrix(draw, 60))}},
                        {{"threshold", draw.real(0.01, 0.5)}}};
       }},
      {"robust_pca",
       [](Draw& draw) {
         return Example{{{"input", draw.array(any_matrix(draw, 40))}}, few_steps({})};
       }},
      {"complete_matrix", incomplete},
      {"least_squares",
       [](Draw& draw) {
         Example example = equations(draw,
                                     {{"damping", draw.integer(0, 1) == 0 ? 0 : 0.5},
                                      {"method", draw.one_of({"cgls", "automatic"})}},
                                     false);
         const ArraySpec rhs = example.inputs["rhs"].spec();
         example.inputs["rhs"] =
             draw.array(image_spec({rhs.size(), draw.integer(1, 3)}, rhs.dtype));
         return example;
       }},
      {"cgls",
       [](Draw& draw) {
         return equations(draw, {{"damping", draw.integer(0, 1) == 0 ? 0 : 0.5}}, false);
       }},
      {"kaczmarz", [](Draw& draw) { return equations(draw, {{"blocks", draw.size(6)}}, false); }},
      {"mlem", [](Draw& draw) { return equations(draw, {}, true); }}};
}

}  // namespace lockstep::selftest
