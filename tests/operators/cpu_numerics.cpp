// The FFT and the SVD beneath the CPU's operators, held to their definitions.

#include <limits>
#include <numbers>

#include <gtest/gtest.h>

#include "core/base/random.hpp"
#include "cpu_reference/algebra/dense.hpp"
#include "cpu_reference/fourier.hpp"

namespace lockstep::test {
namespace {

using cpu::Vector;

template <class T>
class CpuFft : public testing::Test {};

using WorkingTypes = testing::Types<float, double, long double>;
TYPED_TEST_SUITE(CpuFft, WorkingTypes);

/// The DFT of each line, term by term.
template <class T>
Vector<std::complex<T>> summed_dft(const Vector<std::complex<T>>& lines, Index n) {
  using Exact = std::complex<long double>;
  const auto roots = cpu::tabulate(n, [&](Index k) {
    return std::polar(1.0L, -2 * std::numbers::pi_v<long double> * cpu::frequency(k, n));
  });
  return cpu::tabulate(std::ssize(lines), [&](Index i) {
    Exact sum;
    for (Index j = 0; j < n; ++j) sum += Exact(lines[i - i % n + j]) * roots[i % n * j % n];
    return std::complex<T>(sum);
  });
}

TYPED_TEST(CpuFft, IsTheDftAtEveryKindOfLength) {
  using T = TypeParam;
  using Fourier = cpu::Fourier<T>;
  const T tolerance = 8 * std::numeric_limits<T>::epsilon();
  for (const Index n : {1, 2, 3, 4, 5, 6, 7, 8, 12, 30, 49, 61, 64, 67, 77, 128, 134, 211, 225}) {
    SCOPED_TRACE(n);
    const Volumes shape{5, 1, 1, n};
    auto values = cpu::tabulate(shape.size(), [](Index i) {
      return std::complex<T>(Random(1).normal(i), Random(2).normal(i));
    });
    const auto expected = summed_dft(values, n);
    const auto real = cpu::tabulate(shape.size(), [&](Index i) { return values[i].real(); });
    Fourier::transform(values, shape, false, {});
    EXPECT_LE(cpu::relative_distance(expected, values), tolerance);

    const auto whole = summed_dft<T>({real.begin(), real.end()}, n);
    const Index bins = n / 2 + 1;
    const auto half = Fourier::half_spectrum(real, shape, {});
    EXPECT_LE(cpu::relative_distance(
                  cpu::tabulate(shape.count * bins,
                                [&](Index i) { return whole[i / bins * n + i % bins]; }),
                  half),
              tolerance);
    EXPECT_LE(cpu::relative_distance(
                  cpu::tabulate(shape.size(), [&](Index i) { return real[i] * static_cast<T>(n); }),
                  Fourier::from_half_spectrum(half, shape, {})),
              tolerance);
  }
}

TYPED_TEST(CpuFft, KeepsNanWithinItsOwnLine) {
  Vector<TypeParam> lines(24, 1);
  lines[7] = NAN;
  const auto spectra = cpu::Fourier<TypeParam>::half_spectrum(lines, {4, 1, 1, 6}, {});
  for (const Index line : {0, 2, 3}) EXPECT_EQ(spectra[4 * line], std::complex<TypeParam>(6));
}

template <class E>
void expect_decomposed(const cpu::Matrix<E>& matrix) {
  const Monitor monitor;
  const cpu::Svd<E> svd(matrix, monitor);
  const Index rank = std::ssize(svd.values());
  EXPECT_TRUE(std::ranges::is_sorted(svd.values(), std::greater()));
  auto [left, right] = svd.factors(rank);
  const auto identity =
      cpu::tabulate(rank * rank, [&](Index i) { return E(i / rank == i % rank ? 1 : 0); });
  EXPECT_LE(cpu::relative_distance(identity, left.adjoint().times(left, monitor).values), 1e-13);
  EXPECT_LE(cpu::relative_distance(identity, right.times(right.adjoint(), monitor).values), 1e-13);
  for (Index i = 0; i < std::ssize(right.values); ++i)
    right.values[i] *= svd.values()[i / right.columns];
  EXPECT_LE(cpu::relative_distance(matrix.values, left.times(right, monitor).values), 1e-13);
}

TEST(CpuSvd, DecomposesMatricesOfEveryShape) {
  for (const auto& [rows, columns] : std::vector<std::pair<Index, Index>>{
           {1, 1}, {1, 9}, {2, 2}, {70, 70}, {60, 131}, {1027, 5}, {2048, 3}}) {
    SCOPED_TRACE(testing::Message() << rows << " x " << columns);
    expect_decomposed<double>({rows, columns, cpu::tabulate(rows * columns, [](Index i) {
                                 return Random(1).normal(i);
                               })});
    expect_decomposed<std::complex<double>>(
        {rows, columns, cpu::tabulate(rows * columns, [](Index i) {
           return std::complex(Random(1).normal(i), Random(2).normal(i));
         })});
  }
}

/// Eigen 3.4.0's BDCSVD fails on some of these.
TEST(CpuSvd, DecomposesMatricesWhoseValuesRepeat) {
  for (Index n = 16; n < 130; n += 3) {
    SCOPED_TRACE(n);
    expect_decomposed<double>({n, n, Vector<double>(n * n, 1)});
    expect_decomposed<double>({n, n, cpu::tabulate(n * n, [&](Index i) -> double {
                                 return (i % n / 8 + i / n / 8) % 2 == 0 ? 0 : 1;
                               })});
    expect_decomposed<double>({n, n, cpu::tabulate(n * n, [&](Index i) -> double {
                                 return Random(3).bits(i) % n < 2 ? 1 : 0;
                               })});
  }
}

}  // namespace
}  // namespace lockstep::test
