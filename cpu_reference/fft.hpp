#pragma once

#include <bit>
#include <complex>
#include <numbers>
#include <span>
#include <vector>

#include "core/array/dtype.hpp"

namespace lockstep::cpu {

/// The forward DFT of any length n in O(n log n): radix 2, through Bluestein's convolution unless n
/// is a power of two. Eigen's is quadratic at prime lengths.
template <class T>
class Fft {
 public:
  using Complex = std::complex<T>;

  explicit Fft(Index length) : length_(length) {
    const auto n = static_cast<std::size_t>(length);
    const auto padded = static_cast<Index>(std::has_single_bit(n) ? n : std::bit_ceil(2 * n));
    for (Index k = 0; k < padded / 2; ++k) twiddles_.push_back(root(k, padded));
    if (padded == length) return;
    // With c[k] = exp(-i pi k^2 / n), X[k] = c[k] * the sum over j of x[j] c[j] conj(c[k - j]).
    response_.resize(padded);
    for (Index k = 0; k < length; ++k) {
      chirp_.push_back(root(k * k % (2 * length), 2 * length));
      response_[k] = response_[(padded - k) % padded] =
          std::conj(chirp_[k]) / static_cast<T>(padded);
    }
    radix_two(response_);
  }

  void transform(std::span<Complex> line) const {
    if (chirp_.empty()) return radix_two(line);
    std::vector<Complex> work(response_.size());
    for (Index k = 0; k < length_; ++k) work[k] = line[k] * chirp_[k];
    radix_two(work);
    for (std::size_t k = 0; k < work.size(); ++k) work[k] = std::conj(work[k] * response_[k]);
    radix_two(work);
    for (Index k = 0; k < length_; ++k) line[k] = std::conj(work[k]) * chirp_[k];
  }

 private:
  static Complex root(Index k, Index n) {
    return Complex(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / n));
  }

  void radix_two(std::span<Complex> x) const {
    const std::size_t n = x.size();
    for (std::size_t i = 1, reversed = 0; i < n; ++i) {
      std::size_t bit = n / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed |= bit;
      if (i < reversed) std::swap(x[i], x[reversed]);
    }
    for (std::size_t half = 1; half < n; half *= 2) {
      const std::size_t step = n / (2 * half);
      for (std::size_t start = 0; start < n; start += 2 * half) {
        for (std::size_t k = 0; k < half; ++k) {
          const Complex odd = x[start + half + k] * twiddles_[k * step];
          x[start + half + k] = x[start + k] - odd;
          x[start + k] += odd;
        }
      }
    }
  }

  Index length_;
  std::vector<Complex> twiddles_;
  std::vector<Complex> chirp_;
  std::vector<Complex> response_;
};

}  // namespace lockstep::cpu
