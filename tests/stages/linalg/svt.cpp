#include <cmath>
#include <numbers>

#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

/// Cosines are orthogonal, so the values are known. They span five decades.
void shrunk_values(Backend& backend) {
  EXPECT_THAT(applied(backend, "svt", two_components(DType::complex64),
                      {{"threshold", 2.5}, {"scale", "absolute"}}),
              near({7.5, 0, 0, -2, 10, 0, 0, 1.5, 0, 0, 0, 0}, 1e-5));
  const auto cosine = [](Index k, Index i, double n) {
    return std::sqrt(2 / n) *
           std::cos(std::numbers::pi * static_cast<double>((k + 1) * (2 * i + 1)) / (2 * n));
  };
  const Array graded = array_from(image_spec({400, 30}), [&](Index i) {
    double sum = 0;
    for (Index k = 0; k < 6; ++k)
      sum += std::pow(10, -k) * cosine(k, i / 30, 400) * cosine(k, i % 30, 30);
    return sum;
  });
  const Array values = run_stage(backend, "svt", {{"input", graded}}).outputs[1];
  for (Index k = 0; k < 6; ++k) EXPECT_NEAR(values.at(k) * std::pow(10, k), 1, 1e-3) << k;
}

const Registration svt_suite(drawn("svt", shrunk_values));

}  // namespace
}  // namespace lockstep::test
