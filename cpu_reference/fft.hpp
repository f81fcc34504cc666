// The backend's one FFT. It transforms as many lines at once as fit a vector register. Each lane
// does the same arithmetic, so a line's bits do not depend on its neighbours.

#pragma once

#include <array>
#include <numbers>

#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {

template <class T>
struct VectorRegister {
  using Type [[gnu::vector_size(16)]] = T;
};

template <>
struct VectorRegister<long double> {
  using Type = long double;
};

/// One complex sample of each of several lines.
template <class T>
struct ComplexLanes {
  using Parts = typename VectorRegister<T>::Type;
  static constexpr Index count = std::is_same_v<Parts, T> ? 1 : 16 / sizeof(T);

  Parts real;
  Parts imaginary;

  [[nodiscard]] std::complex<T> get(Index lane) const {
    if constexpr (count == 1)
      return {real, imaginary};
    else
      return {real[lane], imaginary[lane]};
  }

  void set(Index lane, std::complex<T> value) {
    if constexpr (count == 1) {
      *this = {value.real(), value.imag()};
    } else {
      real[lane] = value.real();
      imaginary[lane] = value.imag();
    }
  }

  [[nodiscard]] ComplexLanes conjugated() const { return {real, -imaginary}; }
  [[nodiscard]] ComplexLanes times_i() const { return {-imaginary, real}; }
  ComplexLanes operator+(const ComplexLanes& b) const {
    return {real + b.real, imaginary + b.imaginary};
  }
  ComplexLanes operator-(const ComplexLanes& b) const {
    return {real - b.real, imaginary - b.imaginary};
  }
  ComplexLanes operator*(T b) const { return {real * b, imaginary * b}; }
  ComplexLanes operator*(const std::complex<T>& b) const {
    return {real * b.real() - imaginary * b.imag(), real * b.imag() + imaginary * b.real()};
  }
};

/// One thread's lines, and as much again for a pass to write to.
template <class T>
struct FftBuffers {
  explicit FftBuffers(Index size) : samples(size), spare(size) {}

  Vector<ComplexLanes<T>> samples;
  Vector<ComplexLanes<T>> spare;
};

/// exp(-2 pi i k / n)
template <class T>
std::complex<T> root_of_unity(Index k, Index n) {
  return std::complex<T>(
      std::polar(1.0L, -2 * std::numbers::pi_v<long double> * (2 * k <= n ? k : k - n) / n));
}

/// The forward DFT of any length in O(n log n). Stockham's algorithm makes a pass for each small
/// factor; a length with a large prime factor goes through Bluestein's convolution.
template <class T>
class Fft {
 public:
  using Lanes = ComplexLanes<T>;

  explicit Fft(Index length) : length_(length), padded_(length) {
    if (!factorise(greatest_radix)) {
      padded_ = 2 * length;
      while (!factorise(5)) padded_ += 2;
    }
    roots_.reserve(padded_);
    for (Index k = 0; k < padded_; ++k) {
      const bool turned = padded_ % 4 == 0 && 4 * k >= padded_;
      roots_.push_back(turned ? roots_[k - padded_ / 4] * std::complex<T>(0, -1)
                              : root_of_unity<T>(k, padded_));
    }
    if (padded_ == length) return;
    // With c[k] = exp(-i pi k^2 / n), X[k] = c[k] * the sum over j of x[j] c[j] conj(c[k - j]).
    FftBuffers<T> kernel(padded_);
    for (Index k = 0; k < length; ++k) {
      chirp_.push_back(root_of_unity<T>(k * k % (2 * length), 2 * length));
      for (const Index i : {k, (padded_ - k) % padded_})
        kernel.samples[i].set(0, std::conj(chirp_[k]));
    }
    stockham(kernel);
    response_ = tabulate(
        padded_, [&](Index k) { return kernel.samples[k].get(0) / static_cast<T>(padded_); });
  }

  /// The least size of the buffers.
  [[nodiscard]] Index room() const { return padded_; }

  void forward(FftBuffers<T>& buffers) const {
    if (chirp_.empty()) return stockham(buffers);
    Vector<Lanes>& x = buffers.samples;
    for (Index k = 0; k < padded_; ++k) x[k] = k < length_ ? x[k] * chirp_[k] : Lanes{};
    stockham(buffers);
    for (Index k = 0; k < padded_; ++k) x[k] = (x[k] * response_[k]).conjugated();
    stockham(buffers);
    for (Index k = 0; k < length_; ++k) x[k] = x[k].conjugated() * chirp_[k];
  }

 private:
  static constexpr Index greatest_radix = 61;

  /// Returns whether the padded length is a product of radices no greater than `most`.
  bool factorise(Index most) {
    radices_.clear();
    Index rest = padded_;
    for (; rest % 4 == 0; rest /= 4) radices_.push_back(4);
    for (Index prime = 2; prime <= most; ++prime) {
      for (; rest % prime == 0; rest /= prime) radices_.push_back(prime);
    }
    return rest == 1;
  }

  void stockham(FftBuffers<T>& buffers) const {
    Index stride = 1;
    for (const Index radix : radices_) {
      const auto run = radix == 4   ? &Fft::pass<4>
                       : radix == 2 ? &Fft::pass<2>
                       : radix == 3 ? &Fft::pass<3>
                       : radix == 5 ? &Fft::pass<5>
                                    : &Fft::pass<0>;
      (this->*run)(radix, stride, buffers.samples.data(), buffers.spare.data());
      std::swap(buffers.samples, buffers.spare);
      stride *= radix;
    }
  }

  /// `Fixed` is the radix, so that its loops unroll, or 0 for any odd one.
  template <Index Fixed>
  [[gnu::flatten]] void pass(Index any, Index stride, const Lanes* __restrict in,
                             Lanes* __restrict out) const {
    const Index radix = Fixed > 0 ? Fixed : any;
    const Index part = padded_ / radix;
    const std::complex<T>* roots = roots_.data();
    for (Index turn = 0; turn < part; turn += stride) {
      for (Index i = 0; i < stride; ++i) {
        const Lanes* x = in + turn + i;
        const auto put = [&](Index k, const Lanes& value) {
          out[turn * radix + k * stride + i] =
              k == 0 || turn == 0 ? value : value * roots[k * turn];
        };
        if constexpr (Fixed == 2) {
          put(0, x[0] + x[part]);
          put(1, x[0] - x[part]);
        } else if constexpr (Fixed == 4) {
          const Lanes even = x[0] + x[2 * part], odd = x[part] + x[3 * part];
          put(0, even + odd);
          put(2, even - odd);
          const Lanes level = x[0] - x[2 * part], turned = (x[part] - x[3 * part]).times_i();
          put(1, level - turned);
          put(3, level + turned);
        } else {
          odd_butterfly<(Fixed > 0 ? Fixed : greatest_radix)>(x, radix, part, put);
        }
      }
    }
  }

  /// Outputs k and radix - k share the sums and the differences of inputs j and radix - j.
  template <Index Most, class Put>
  void odd_butterfly(const Lanes* x, Index radix, Index part, Put put) const {
    std::array<Lanes, Most / 2 + 1> sums;
    std::array<Lanes, Most / 2 + 1> differences;
    Lanes total = x[0];
    for (Index j = 1; j <= radix / 2; ++j) {
      sums[j] = x[j * part] + x[(radix - j) * part];
      differences[j] = x[j * part] - x[(radix - j) * part];
      total = total + sums[j];
    }
    put(0, total);
    for (Index k = 1; k <= radix / 2; ++k) {
      Lanes cosines = x[0];
      Lanes sines{};
      for (Index j = 1, power = k; j <= radix / 2;
           ++j, power += power + k < radix ? k : k - radix) {
        cosines = cosines + sums[j] * roots_[power * part].real();
        sines = sines + differences[j] * roots_[power * part].imag();
      }
      put(k, cosines + sines.times_i());
      put(radix - k, cosines - sines.times_i());
    }
  }

  Index length_;
  Index padded_;
  Shape radices_;
  Vector<std::complex<T>> roots_;
  Vector<std::complex<T>> chirp_;
  Vector<std::complex<T>> response_;
};

/// Transforms between real lines and their frequencies 0 to length / 2. A line of even length takes
/// a complex transform of half that, with its odd samples as the imaginary parts.
template <class T>
class RealFft {
 public:
  using Lanes = ComplexLanes<T>;

  explicit RealFft(Index length)
      : length_(length),
        half_(length / 2),
        paired_(length % 2 == 0),
        fft_(paired_ ? half_ : length) {
    for (Index k = 0; paired_ && 2 * k <= half_; ++k) roots_.push_back(root_of_unity<T>(k, length));
  }

  [[nodiscard]] Index room() const { return fft_.room() + 1; }

  void put_line(FftBuffers<T>& buffers, Index lane, const T* line) const {
    for (Index i = 0; paired_ && i < half_; ++i)
      buffers.samples[i].set(lane, {line[2 * i], line[2 * i + 1]});
    for (Index i = 0; !paired_ && i < length_; ++i) buffers.samples[i].set(lane, line[i]);
  }

  /// Replaces what put_line wrote by its half spectrum.
  void forward(FftBuffers<T>& buffers) const {
    fft_.forward(buffers);
    if (!paired_) return;
    Vector<Lanes>& z = buffers.samples;
    z[half_] = z[0];
    for (Index k = 0; 2 * k <= half_; ++k) {
      const Lanes even = (z[k] + z[half_ - k].conjugated()) * T{0.5};
      const Lanes odd = (z[half_ - k].conjugated() - z[k]).times_i() * T{0.5} * roots_[k];
      z[k] = even + odd;
      z[half_ - k] = (even - odd).conjugated();
    }
  }

  /// Replaces a half spectrum by what get_line reads. It transforms the conjugate.
  void inverse(FftBuffers<T>& buffers) const {
    Vector<Lanes>& z = buffers.samples;
    z[0].imaginary = typename Lanes::Parts{};
    if (paired_) z[half_].imaginary = typename Lanes::Parts{};
    for (Index k = 0; paired_ && 2 * k <= half_; ++k) {
      const Lanes even = z[k].conjugated() + z[half_ - k];
      const Lanes odd = (z[k].conjugated() - z[half_ - k]).times_i() * roots_[k];
      z[k] = even - odd;
      z[half_ - k] = (even + odd).conjugated();
    }
    for (Index k = 1; !paired_ && k <= half_; ++k) {
      z[length_ - k] = z[k];
      z[k] = z[k].conjugated();
    }
    fft_.forward(buffers);
  }

  void get_line(const FftBuffers<T>& buffers, Index lane, T* line) const {
    for (Index i = 0; paired_ && i < half_; ++i) {
      line[2 * i] = buffers.samples[i].get(lane).real();
      line[2 * i + 1] = -buffers.samples[i].get(lane).imag();
    }
    for (Index i = 0; !paired_ && i < length_; ++i) line[i] = buffers.samples[i].get(lane).real();
  }

 private:
  Index length_;
  Index half_;
  bool paired_;
  Fft<T> fft_;
  Vector<std::complex<T>> roots_;
};

}  // namespace lockstep::cpu
