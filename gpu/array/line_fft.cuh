#pragma once

#include <array>
#include <numbers>

#include "gpu/array/line_fft.hpp"
#include "gpu/base/launch.cuh"

// A block holds a few lines in shared memory, end to end, or in scratch if they are too long. The
// forward transform decimates in frequency and the inverse in time, both in place, so samples lie
// in their order and frequencies in that of their reversed digits.
namespace lockstep::gpu {
/// A read that may be moved before earlier writes.
__device__ inline Complex<float> read_only(const Complex<float>* value) {
  const float2 parts = __ldg(reinterpret_cast<const float2*>(value));
  return {parts.x, parts.y};
}

namespace line_fft {

/// exp(-2 pi i k / N) for each k, by Taylor's series.
template <int N>
constexpr std::array<Complex<float>, N> roots_of_unity() {
  std::array<Complex<float>, N> roots;
  for (int k = 0; k < N; ++k) {
    Complex<double> sum;
    Complex<double> term{1, 0};
    for (int n = 1; n < 50; ++n) {
      sum += term;
      term = term * Complex<double>{0, -2 * std::numbers::pi * k / N / n};
    }
    roots[k] = {static_cast<float>(sum.re), static_cast<float>(sum.im)};
  }
  return roots;
}

__device__ inline Complex<float> times_minus_i(Complex<float> z) { return {z.im, -z.re}; }

/// The DFT of N values in registers.
template <int N>
__device__ __forceinline__ void small_dft(Complex<float> (&x)[N]) {
  constexpr auto roots = roots_of_unity<N>();

  if constexpr (N == 2) {
    const Complex<float> difference = x[0] - x[1];
    x[0] += x[1];
    x[1] = difference;
  } else if constexpr (N % 2 == 0) {
    Complex<float> even[N / 2];
    Complex<float> odd[N / 2];
#pragma unroll
    for (int n = 0; n < N / 2; ++n) even[n] = x[2 * n], odd[n] = x[2 * n + 1];
    small_dft(even);
    small_dft(odd);
#pragma unroll
    for (int k = 0; k < N / 2; ++k) {
      const Complex<float> turned = k == 0       ? odd[k]
                                    : 4 * k == N ? times_minus_i(odd[k])
                                                 : odd[k] * roots[k];
      x[k] = even[k] + turned;
      x[k + N / 2] = even[k] - turned;
    }
  } else {
    Complex<float> sums[N / 2];
    Complex<float> differences[N / 2];
    const Complex<float> first = x[0];
#pragma unroll
    for (int n = 1; n <= N / 2; ++n) {
      x[0] += sums[n - 1] = x[n] + x[N - n];
      differences[n - 1] = x[n] - x[N - n];
    }
#pragma unroll
    for (int k = 1; k <= N / 2; ++k) {
      Complex<float> even = first + sums[0] * roots[k].re;
      Complex<float> odd = differences[0] * roots[k].im;
#pragma unroll
      for (int n = 2; n <= N / 2; ++n) {
        even += sums[n - 1] * roots[n * k % N].re;
        odd += differences[n - 1] * roots[n * k % N].im;
      }
      x[k] = even - times_minus_i(odd);
      x[N - k] = even + times_minus_i(odd);
    }
  }
}

/// Gaps keep strides of 16 and 256 from falling on one bank.
constexpr unsigned padded(unsigned index) { return index + (index >> 4) + (index >> 8); }

/// One pass over `size` values. `twiddles` is [output - 1][place in the stride]. A `Stride` of 0
/// stands for any; the others make every address a constant step from the first.
template <int Radix, unsigned Stride>
__device__ __forceinline__ void butterflies(Complex<float>* values, unsigned size,
                                            unsigned any_stride, const Complex<float>* twiddles,
                                            bool in_time) {
  const unsigned stride = Stride > 0 ? Stride : any_stride;
#pragma unroll 1
  for (unsigned own = threadIdx.x; own < size / Radix; own += blockDim.x) {
    const unsigned offset =
        Radix % 2 == 0 || (stride & (stride - 1)) == 0 ? own & (stride - 1) : own % stride;
    const unsigned first = (own - offset) * Radix + offset;
    const auto value = [&](int r) -> Complex<float>& {
      return Stride > 0 ? (values + padded(first))[padded(r * Stride)]
                        : values[padded(first + r * stride)];
    };
    Complex<float> x[Radix];
#pragma unroll
    for (int r = 0; r < Radix; ++r) x[r] = value(r);
    const auto twiddle = [&] {
#pragma unroll
      for (int r = 1; r < Radix; ++r) x[r] = x[r] * read_only(twiddles + offset + (r - 1) * stride);
    };
    if (Stride != 1 && in_time) twiddle();
    small_dft(x);
    if (Stride != 1 && !in_time) twiddle();
#pragma unroll
    for (int r = 0; r < Radix; ++r) value(r) = x[r];
  }
}

__device__ inline Complex<float>* shared_lines() {
  extern __shared__ float2 lines_in_shared_memory[];
  return reinterpret_cast<Complex<float>*>(lines_in_shared_memory);
}

/// All passes of a forward DFT. It is not inlined, so that its kernels share one copy.
template <bool Shared>
__device__ __noinline__ void transform(Complex<float>* scratch, unsigned length, unsigned size,
                                       std::uint64_t radices, int passes,
                                       const Complex<float>* twiddles, bool in_time) {
  Complex<float>* values = Shared ? shared_lines() : scratch;
  unsigned span = in_time ? 1 : length;
  for (int done = 0; done < passes; ++done) {
    const auto radix =
        static_cast<unsigned>(radices >> 4 * (in_time ? passes - 1 - done : done) & 15) + 1;
    const auto pass = [&]<int Radix>() {
      if (in_time) span *= Radix;
      const unsigned stride = span / Radix;
      const auto run = [&]<unsigned Stride>() {
        butterflies<Radix, Shared ? Stride : 0>(values, size, stride, twiddles + (length - span),
                                                in_time);
      };
      if (Shared && Radix == 16 && stride == 1) {
        run.template operator()<1>();
      } else if (Shared && Radix == 16 && stride == 16) {
        run.template operator()<16>();
      } else if (Shared && stride == 256) {
        run.template operator()<256>();
      } else {
        run.template operator()<0>();
      }
      if (!in_time) span = stride;
    };
    __syncthreads();
    [&]<int... Radices>(std::integer_sequence<int, Radices...>) {
      ((radix == Radices && (pass.template operator()<Radices>(), true)) || ...);
    }(std::integer_sequence<int, 16, 8, 4, 10, 2, 5, 3, 7>());
  }
  __syncthreads();
}

}  // namespace line_fft

/// The line that a thread helps with. All of a block's threads must make the same calls. Transforms
/// are unnormalised, and an inverse is the conjugate of a forward one.
template <bool Shared>
class Line {
 public:
  using Value = Complex<float>;

  __device__ Line(const LinePlan& plan, Value* scratch, Index first_line, Index count)
      : plan_(plan),
        scratch_(scratch),
        step_(static_cast<int>(blockDim.x >> plan.line_bits)),
        first_line_(first_line),
        count_(count) {
    const unsigned own = plan.line_bits == 0 ? 0 : threadIdx.x / step_;
    take(own, threadIdx.x - own * step_);
  }

  /// The line that this thread has if neighbouring threads have neighbouring lines, up to
  /// 2^most_bits of them. A block may change between the two ways across a transform.
  [[nodiscard]] __device__ Line interleaved(int most_bits = 4) const {
    const int bits = min(most_bits, plan_.line_bits);
    const unsigned group = bits == plan_.line_bits ? 0 : (threadIdx.x >> bits) / step_;
    Line other = *this;
    other.take((group << bits) + (threadIdx.x & ((1U << bits) - 1)),
               (threadIdx.x >> bits) - group * step_);
    return other;
  }

  [[nodiscard]] __device__ Index index() const { return index_; }

  /// Takes the DFT of sample(i).
  template <class Sample>
  __device__ void forward(Sample sample) const {
    each_read(plan_.length, sample, [&](int i, Value value) { at(i) = value; });
    transform(false);
  }

  /// Takes the DFT of twice as many real samples.
  template <class Sample>
  __device__ void forward_real(Sample sample) const {
    forward([&](int i) { return Value{sample(2 * i), sample(2 * i + 1)}; });
  }

  /// After `forward`, calls take(k, its value) for each frequency.
  template <class Take>
  __device__ void read_spectrum(Take take) const {
    each_read(plan_.length, [&](int k) { return at_frequency(k); }, take);
  }

  /// After `forward_real`, does the same for the frequencies from 0 to the plan's length.
  template <class Take>
  __device__ void read_half_spectrum(Take take) const {
    each_read(
        plan_.length / 2 + 1, [&](int k) { return unpacked(k); },
        [&](int k, Pair pair) {
          take(k, pair.low);
          if (2 * k != plan_.length) take(plan_.length - k, pair.high);
        });
  }

  /// Takes the inverse DFT of spectrum(k).
  template <class Spectrum>
  __device__ void inverse(Spectrum spectrum) const {
    each_read(plan_.length, spectrum, [&](int k, Value value) { at_frequency(k) = conj(value); });
    transform(true);
  }

  /// Takes the inverse DFT of a real line's half spectrum.
  template <class Spectrum>
  __device__ void inverse_real(Spectrum spectrum) const {
    each_read(
        plan_.length / 2 + 1, [&](int k) { return Pair{spectrum(k), spectrum(plan_.length - k)}; },
        [&](int k, Pair pair) { pack(k, pair); });
    transform(true);
  }

  /// After `forward`, takes the inverse DFT of the spectrum times gain(k).
  template <class Gain>
  __device__ void filter(Gain gain) const {
    inverse([&](int k) { return at_frequency(k) * gain(k); });
  }

  /// After `forward_real`, takes the inverse DFT of the spectrum times gain(k).
  template <class Gain>
  __device__ void filter_real(Gain gain) const {
    each_read(
        plan_.length / 2 + 1,
        [&](int k) {
          const Pair pair = unpacked(k);
          return Pair{pair.low * gain(k), pair.high * gain(plan_.length - k)};
        },
        [&](int k, Pair pair) { pack(k, pair); });
    transform(true);
  }

  /// A sample of the inverse.
  [[nodiscard]] __device__ Value sample(int i) const { return conj(at(i)); }

  /// Calls take(i, read(i)) for the numbers below `count`, with several reads under way at once.
  template <class Read, class Take>
  __device__ void each_read(int count, Read read, Take take) const {
    constexpr int batch = Shared ? 64 / sizeof(decltype(read(0))) : 1;
    int first = first_;
#pragma unroll 1
    for (; first + (batch - 1) * step_ < count; first += batch * step_) {
      decltype(read(0)) values[batch];
#pragma unroll
      for (int n = 0; n < batch; ++n) values[n] = read(first + n * step_);
#pragma unroll
      for (int n = 0; n < batch; ++n) take(first + n * step_, values[n]);
    }
    if (!Shared || first >= count) return;
    decltype(read(0)) values[batch];
#pragma unroll
    for (int n = 0; n < batch - 1; ++n) {
      if (first + n * step_ < count) values[n] = read(first + n * step_);
    }
#pragma unroll
    for (int n = 0; n < batch - 1; ++n) {
      if (first + n * step_ < count) take(first + n * step_, values[n]);
    }
  }

  /// After an inverse, takes the DFT of change(i, read(i), its sample i).
  template <class Read, class Change>
  __device__ void forward_changed(Read read, Change change) const {
    each_read(plan_.length, read, [&](int i, auto own) { at(i) = change(i, own, sample(i)); });
    transform(false);
  }

  [[nodiscard]] __device__ float real_sample(int i) const {
    const float part = reinterpret_cast<const float*>(&at(i / 2))[i % 2];
    return i % 2 == 0 ? part : -part;
  }

  /// Shares the numbers below `count` among the line's threads.
  template <class Body>
  __device__ void each(int count, Body body) const {
#pragma unroll(Shared ? 4 : 1)
    for (int i = first_; i < count; i += step_) body(i);
  }

 private:
  static constexpr int beyond = 1 << 30;

  /// The values at the frequencies k and length - k.
  struct Pair {
    Value low;
    Value high;
  };

  /// Takes the block's line `own`, as the thread with that number among the line's.
  __device__ void take(unsigned own, unsigned thread) {
    start_ = own * plan_.length;
    index_ = min(first_line_ + own, count_ - 1);
    first_ = first_line_ + own < count_ ? static_cast<int>(thread) : beyond;
  }

  [[nodiscard]] __device__ Value& at(int i) const {
    return (Shared ? line_fft::shared_lines() : scratch_)[line_fft::padded(start_ + i)];
  }

  [[nodiscard]] __device__ Value& at_frequency(int k) const { return at(__ldg(plan_.places + k)); }

  /// A real line's even and odd samples are the parts of a complex one.
  [[nodiscard]] __device__ Pair unpacked(int k) const {
    const Value low = at_frequency(k) * 0.5F;
    const Value high = conj(at_frequency(k == 0 ? 0 : plan_.length - k)) * 0.5F;
    const Value odd = line_fft::times_minus_i(low - high) * read_only(plan_.half_turn + k);
    return {low + high + odd, conj(low + high - odd)};
  }

  __device__ void pack(int k, Pair pair) const {
    if (k == 0) pair.low.im = pair.high.im = 0;
    const Value even = conj(pair.low) + pair.high;
    const Value odd =
        line_fft::times_minus_i(conj(pair.low) - pair.high) * read_only(plan_.half_turn + k);
    if (k > 0) at_frequency(plan_.length - k) = conj(even - odd);
    at_frequency(k) = even + odd;
  }

  __device__ void transform(bool in_time) const {
    line_fft::transform<Shared>(scratch_, plan_.length, plan_.length << plan_.line_bits,
                                plan_.radices, plan_.passes, plan_.twiddles, in_time);
  }

  const LinePlan& plan_;
  Value* scratch_;
  int step_;
  Index first_line_;
  Index count_;
  unsigned start_;
  Index index_;
  int first_;  ///< Beyond every count if the line does not exist.
};

template <bool Shared, class Body>
__global__ void __launch_bounds__(block_threads, 3)
    lines_kernel(LinePlan plan, Complex<float>* scratch, Index first_block, Index count,
                 Body body) {
  body(Line<Shared>(plan,
                    scratch + (Shared ? 0 : Index{blockIdx.x} * line_fft::padded(plan.length)),
                    (first_block + blockIdx.x) << plan.line_bits, count));
}

/// Calls `body` on the device with each of `count` lines.
template <class Body>
void each_line(const char* label, const LineFft& fft, Index count, Body body) {
  const LinePlan& plan = fft.plan();
  const Index size = Index{plan.length} << plan.line_bits;
  const Index room = line_fft::padded(static_cast<unsigned>(size));
  const Index bytes = room * Index{sizeof(Complex<float>)};
  const Index blocks = fft.blocks_for(count);
  const auto threads = static_cast<int>(std::min<Index>(
      divide_up(size, Index{fft.thread_values()} * warp_lanes) * warp_lanes, block_threads));
  if (bytes <= most_shared_bytes())
    return launch({label, blocks, threads, static_cast<std::size_t>(bytes)},
                  lines_kernel<true, Body>, plan, nullptr, 0, count, body);
  const Index together = std::clamp<Index>((Index{1} << 28) / bytes, 1, blocks);
  const DeviceBuffer<Complex<float>> scratch(together * room);
  for (Index first = 0; first < blocks; first += together)
    launch({label, std::min(together, blocks - first), threads}, lines_kernel<false, Body>, plan,
           scratch.data(), first, count, body);
}

}  // namespace lockstep::gpu
