#include "core/stages/declarations.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "core/stages/linalg/low_rank.hpp"

namespace lockstep::linalg {
namespace {

StageExample svt_example(Draw& draw) {
  return {{{"input", draw.array(any_matrix(draw, 60))}}, {{"threshold", draw.real(0.01, 0.5)}}};
}

}  // namespace

StageDeclaration svt() {
  return on_a_matrix(
      {.name = "svt",
       .summary = "Shrinks the singular values.",
       .definition = "With input = U S V', out = U max(S - t, 0) V', where t is the threshold\n"
                     "(absolute) or that times the greatest singular value (relative).",
       .citations = {"Cai, Candes and Shen (2010), SIAM J. Optim. 20, 1956"},
       .outputs = {{"output", "The matrix of lower rank."},
                   {"values", "The input's singular values."}},
       .parameters =
           {real("threshold", 0.1, {0}, "The amount that each singular value loses."),
            choice(
                "scale", {"relative", "absolute"},
                "Whether the threshold is relative to the greatest singular value, or absolute.")},
       .example = svt_example,
       .derive = [](const InputSpecs& inputs, const Parameters& parameters) {
         Derivation result = derive_low_rank(inputs, parameters, 1);
         result.outputs.push_back(
             singular_values(matrix_of(inputs.at("input"), parameters).shorter()));
         return result;
       }});
}

}  // namespace lockstep::linalg
