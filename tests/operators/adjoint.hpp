#pragma once

#include <complex>
#include <functional>
#include <vector>

#include <gtest/gtest.h>

#include "core/base/index.hpp"
#include "core/base/random.hpp"

namespace lockstep::test {

using ComplexVector = std::vector<std::complex<double>>;

/// A linear operator of any backend, as seen from the host.
struct HostOperator {
  Index domain = 0;  ///< The number of elements that `forward` takes.
  Index range = 0;   ///< The number of elements that it gives.
  bool is_complex = false;
  std::function<ComplexVector(const ComplexVector&)> forward;
  std::function<ComplexVector(const ComplexVector&)> adjoint;
};

/// The dot test: <A x, y> = <x, A* y> for random x and y, relative to |A x| |y|.
inline void expect_adjoint(const HostOperator& a, double tolerance) {
  const auto random_vector = [&](Index size, std::uint64_t seed) {
    ComplexVector values(size);
    for (Index i = 0; i < size; ++i)
      values[i] = {Random(seed).normal(2 * i), a.is_complex ? Random(seed).normal(2 * i + 1) : 0};
    return values;
  };
  const auto dot = [](const ComplexVector& u, const ComplexVector& v) {
    std::complex<double> sum;
    for (std::size_t i = 0; i < u.size(); ++i) sum += std::conj(u[i]) * v.at(i);
    return sum;
  };
  const ComplexVector x = random_vector(a.domain, 1);
  const ComplexVector y = random_vector(a.range, 2);
  const ComplexVector ax = a.forward(x);
  const double scale = std::sqrt(dot(ax, ax).real() * dot(y, y).real());
  ASSERT_GT(scale, 0);
  EXPECT_LE(std::abs(dot(ax, y) - dot(x, a.adjoint(y))), tolerance * scale);
}

}  // namespace lockstep::test
