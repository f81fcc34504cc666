#pragma once

#include "core/stages/linalg/definitions.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {

/// 15 u1 v1' + 5 u2 v2', with u = (3, 4, 0) / 5 and (4, -3, 0) / 5, and v = (1, 0) and (0, i).
inline Array two_components(DType type) {
  return array_of({3, 2}, {9, 0, 0, -4, 12, 0, 0, 3, 0, 0, 0, 0}, type);
}

inline void truncated(Backend& backend, const char* kind) {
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

inline void recovered(Backend& backend, const char* kind, const std::string& sample,
                      double tolerance) {
  const Box part{{0, 80}, {0, 100}};
  const Array result = apply_stage(backend, kind, crop(load(sample), part));
  EXPECT_LT(judge(result, crop(load(sample + ":truth"), part), {}).relative_l2, tolerance);
}

/// The system whose matrix has the rows (1, 0), (0, 1) and (1, 1), once dense and once sparse.
inline std::vector<Arrays> small_systems(const std::vector<double>& rhs) {
  const Array dense = array_of({3, 2}, {1, 0, 0, 1, 1, 1});
  std::vector<Arrays> both{
      {{"input", dense}},
      linalg::sparse_parts(
          {dense.spec(), {2, 0, 1, 2}, {1, 0, 1, 0}, array_of({4}, {1, 1, 1, 1})})};
  for (Arrays& inputs : both) inputs["rhs"] = array_of({3}, rhs);
  return both;
}

inline void solved(Backend& backend, const char* kind) {
  for (const Arrays& inputs : small_systems({1, 2, 3}))
    EXPECT_THAT(values_of(run_stage(backend, kind, inputs).outputs[0]), near({1, 2}, 1e-4));
}

}  // namespace lockstep::test
