#pragma once

#include "gpu/base/complex.hpp"
#include "gpu/runtime.hpp"

namespace lockstep::gpu {

/// The tables of a transform of `length` complex values, or of twice as many real ones.
struct LinePlan {
  int length;
  int line_bits;          ///< A block holds 2 to this power of lines.
  std::uint64_t radices;  ///< Four bits for each pass, the first lowest: its radix less 1.
  int passes;
  const Complex<float>* twiddles;
  const Complex<float>* half_turn;  ///< exp(-i pi k / length)
  const int* places;                ///< Where the forward transform leaves each frequency.
};

/// Fourier transforms that a kernel makes between its own loads and stores (line_fft.cuh), which
/// spares the passes through memory that cuFFT needs on either side. A line's bits do not depend on
/// the other lines. Copies share the tables.
class LineFft {
 public:
  /// A length is supported if its prime factors are at most 7.
  static bool takes(Index length);

  /// A block holds as many lines as have at most `block_values` values, and has a thread for about
  /// every `thread_values` of those.
  explicit LineFft(Index length, Index block_values = 2048, int thread_values = 16);

  [[nodiscard]] const LinePlan& plan() const { return plan_; }
  [[nodiscard]] int thread_values() const { return thread_values_; }
  [[nodiscard]] Index blocks_for(Index lines) const {
    return divide_up(lines, Index{1} << plan_.line_bits);
  }

 private:
  DeviceBuffer<Complex<float>> factors_;
  DeviceBuffer<int> places_;
  LinePlan plan_;
  int thread_values_;
};

}  // namespace lockstep::gpu
