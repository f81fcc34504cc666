#include <cmath>
#include <numeric>

#include "tests/stages/ct/projector_cases.hpp"

namespace lockstep::test {
namespace {

void is_the_transpose(Backend& backend) {
  const auto inner = [](const Array& a, const Array& b) {
    const std::vector<double> left = values_of(a);
    return std::inner_product(left.begin(), left.end(), values_of(b).begin(), 0.0);
  };
  for (const Case& back : with_vectors()) {
    if (back.label == "NaN") continue;
    const Case forth = reversed(back);
    const Array& x = forth.inputs.at("input");
    const Array image = run_stage(backend, "project", forth.inputs, forth.parameters).outputs[0];
    const Array adjoint =
        run_stage(backend, "project_adjoint", back.inputs, back.parameters).outputs[0];
    // With signs that cancel, a product's size is that of the root of its terms' squares.
    const double size = std::sqrt(inner(image, image) / 3);
    EXPECT_GT(size, 0) << back.label;
    EXPECT_NEAR(inner(image, back.inputs.at("input")), inner(x, adjoint), 1e-5 * size)
        << back.label;
  }
}

const Registration project_adjoint_suite(drawn("project_adjoint", is_the_transpose, with_vectors));

}  // namespace
}  // namespace lockstep::test
