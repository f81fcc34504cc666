#include <cmath>
#include <numbers>

#include "core/stages/linalg/stages.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

/// 15 u1 v1' + 5 u2 v2', with u = (3, 4, 0) / 5 and (4, -3, 0) / 5, and v = (1, 0) and (0, i).
Array two_components(DType type) {
  return array_of({3, 2}, {9, 0, 0, -4, 12, 0, 0, 3, 0, 0, 0, 0}, type);
}

void truncated(Backend& backend, const char* kind) {
  const Array flat =
      array_from(image_spec({30, 12}), [](Index i) { return static_cast<double>(i); });
  const Array basis = run_stage(backend, kind, {{"input", flat}}, {{"rank", Index{5}}}).outputs[2];
  const Array gram =
      run_stage(backend, "matmul", {{"input", transpose(basis, {1, 0})}, {"right", basis}})
          .outputs[0];
  for (Index i = 0; i < 25; ++i)
    EXPECT_NEAR(gram.at(i), i % 6 == 0 ? 1 : 0, 1e-6) << "beyond its rank of 2";
  for (const DType type : {DType::complex64, DType::complex128}) {
    for (const std::vector<int>& order : {std::vector{0, 1}, {1, 0}}) {
      const auto outputs =
          run_stage(backend, kind, {{"input", transpose(two_components(type), order)}},
                    {{"rank", Index{1}}})
              .outputs;
      const std::vector<double> leading = values_of(
          transpose(array_of({3, 2}, {9, 0, 0, 0, 12, 0, 0, 0, 0, 0, 0, 0}, type), order));
      EXPECT_THAT(values_of(outputs[0]), near(leading, 1e-5));
      EXPECT_THAT(values_of(outputs[1]), near({15}, 1e-5));
      const std::vector<double> left = values_of(outputs[2]);
      const std::vector<double> right = values_of(outputs[3]);
      EXPECT_NEAR(15 * (left[0] * right[0] - left[1] * right[1]), 9, 1e-5);
      EXPECT_NEAR(left[0] * right[1] + left[1] * right[0], 0, 1e-6);
    }
  }
}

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

void recovered(Backend& backend, const char* kind, const std::string& sample, double tolerance) {
  const Box part{{0, 80}, {0, 100}};
  const Array result = apply_stage(backend, kind, crop(load(sample), part));
  EXPECT_LT(judge(result, crop(load(sample + ":truth"), part), {}).relative_l2, tolerance);
}

/// Of x = (1, 2), dense and sparse.
std::vector<Arrays> small_systems(const std::vector<double>& rhs) {
  const Array dense = array_of({3, 2}, {1, 0, 0, 1, 1, 1});
  std::vector<Arrays> both{
      {{"input", dense}},
      linalg::sparse_parts(
          {dense.spec(), {2, 0, 1, 2}, {1, 0, 1, 0}, array_of({4}, {1, 1, 1, 1})})};
  for (Arrays& inputs : both) inputs["rhs"] = array_of({3}, rhs);
  return both;
}

void least_squares(Backend& backend) {
  const Array powers =
      array_from(image_spec({100, 3}), [](Index i) { return std::pow(i / 3 * 10, i % 3); });
  const Array curve =
      run_stage(backend, "matmul", {{"input", powers}, {"right", array_of({3}, {20, 0.5, 1e-4})}})
          .outputs[0];
  EXPECT_NEAR(run_stage(backend, "cgls", {{"input", powers}, {"rhs", curve}}).outputs[0].at(0), 20,
              0.01)
      << "badly scaled columns";
  for (const Arrays& inputs : small_systems({2, 3, 2})) {
    const HostResult result = run_stage(backend, "cgls", inputs);
    EXPECT_THAT(values_of(result.outputs[0]), near({1, 2}, 1e-6));
    EXPECT_NEAR(result.outputs[1].at(0), std::sqrt(3.0), 1e-6);
    EXPECT_THAT(values_of(run_stage(backend, "cgls", inputs, {{"damping", 1.0}}).outputs[0]),
                near({7.0 / 8, 11.0 / 8}, 1e-6));
  }
}

void solved(Backend& backend, const char* kind) {
  for (const Arrays& inputs : small_systems({1, 2, 3}))
    EXPECT_THAT(values_of(run_stage(backend, kind, inputs).outputs[0]), near({1, 2}, 1e-4));
}

/// Parabolas through 31 years, whose columns span seven decades.
void fits_whatever_the_units(Backend& backend) {
  const auto year = [](Index row) { return static_cast<double>(1990 + row); };
  const Array matrix = array_from(image_spec({31, 3}, DType::float64),
                                  [&](Index i) { return std::pow(year(i / 3), i % 3); });
  const Array rhs = array_from(image_spec({31, 2}, DType::float64), [&](Index i) {
    const double since = year(i / 2) - 2005;
    return (3 + since / 2 + since * since / 10) * (i % 2 == 0 ? 1 : -1e-9);
  });
  const std::vector<double> expected{401003, -401003e-9, -400.5, 400.5e-9, 0.1, -0.1e-9};
  for (const char* method : {"qr", "cgls"}) {
    const Array x =
        run_stage(backend, "least_squares", {{"input", matrix}, {"rhs", rhs}}, {{"method", method}})
            .outputs[0];
    for (Index i = 0; i < 6; ++i) EXPECT_NEAR(x.at(i) / expected[i], 1, 1e-6) << method;
  }
  const Arrays twins{{"input", array_of({2, 2}, {1, 2, 1, 2})}, {"rhs", array_of({2}, {4, 6})}};
  EXPECT_THAT(values_of(run_stage(backend, "least_squares", twins).outputs[0]), near({1, 2}, 1e-6));
}

}  // namespace

std::vector<Suite> matrix_suites() {
  return {
      drawn("least_squares", fits_whatever_the_units),
      drawn("svd", [](Backend& backend) { truncated(backend, "svd"); }),
      drawn("randomized_svd", [](Backend& backend) { truncated(backend, "randomized_svd"); }),
      drawn("svt", shrunk_values),
      drawn("robust_pca",
            [](Backend& backend) { recovered(backend, "robust_pca", "sample:corrupted", 1e-5); }),
      drawn("complete_matrix",
            [](Backend& backend) {
              recovered(backend, "complete_matrix", "sample:incomplete", 1e-2);
            }),
      drawn("cgls", least_squares),
      drawn("kaczmarz", [](Backend& backend) { solved(backend, "kaczmarz"); }),
      drawn("mlem", [](Backend& backend) { solved(backend, "mlem"); })};
}

}  // namespace lockstep::test
