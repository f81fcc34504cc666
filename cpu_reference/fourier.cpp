#include "cpu_reference/fourier.hpp"

#include <functional>
#include <optional>

#include "cpu_reference/fft.hpp"

namespace lockstep::cpu {

constexpr Index side_by_side = 16;
constexpr Index greatest_radix = 31;

/// The same sample of several lines.
template <class T>
struct Samples {
  std::array<T, side_by_side> real{};
  std::array<T, side_by_side> imaginary{};

  void add(const Samples other, std::complex<T> factor) {
    for (Index i = 0; i < side_by_side; ++i) {
      real[i] += other.real[i] * factor.real() - other.imaginary[i] * factor.imag();
      imaginary[i] += other.real[i] * factor.imag() + other.imaginary[i] * factor.real();
    }
  }

  void add(const Samples other, T factor) {
    for (Index i = 0; i < side_by_side; ++i) {
      real[i] += other.real[i] * factor;
      imaginary[i] += other.imaginary[i] * factor;
    }
  }
};

/// Stockham's algorithm, a pass for each prime factor. A length with a large one goes to Fft.
template <class T>
class LineTransform {
 public:
  explicit LineTransform(Index length) : length_(length) {
    Index rest = length;
    for (Index prime = 2; prime <= greatest_radix; ++prime) {
      for (; rest % prime == 0; rest /= prime) radices_.push_back(prime);
    }
    if (rest > 1) awkward_.emplace(length);
    for (Index k = 0; k < length; ++k)
      roots_.emplace_back(
          std::polar(1.0L, -2 * std::numbers::pi_v<long double> * frequency(k, length)));
  }

  void forward(Vector<Samples<T>>& lines, Index count) const {
    if (awkward_) return one_by_one(*awkward_, lines, count);
    Vector<Samples<T>> next(length_);
    Index stride = 1;
    for (const Index radix : radices_) {
      const Index part = length_ / radix;
      for (Index i = 0; i < part; ++i) {
        const Index turn = i / stride * stride;
        for (Index k = 0; k < radix; ++k) {
          Samples<T> sum = lines[i];
          if (radix == 2) sum.add(lines[i + part], k == 0 ? T{1} : T{-1});
          for (Index j = 1; radix > 2 && j < radix; ++j)
            sum.add(lines[i + j * part], roots_[j * k % radix * part]);
          Samples<T>& out = next[turn * radix + k * stride + i - turn] =
              k == 0 ? sum : Samples<T>{};
          if (k > 0) out.add(sum, roots_[k * turn]);
        }
      }
      std::swap(lines, next);
      stride *= radix;
    }
  }

 private:
  void one_by_one(const Fft<T>& fft, Vector<Samples<T>>& lines, Index count) const {
    Vector<std::complex<T>> line(length_);
    for (Index lane = 0; lane < count; ++lane) {
      for (Index i = 0; i < length_; ++i) line[i] = {lines[i].real[lane], lines[i].imaginary[lane]};
      fft.transform(line);
      for (Index i = 0; i < length_; ++i) {
        lines[i].real[lane] = line[i].real();
        lines[i].imaginary[lane] = line[i].imag();
      }
    }
  }

  Index length_;
  Shape radices_;
  Vector<std::complex<T>> roots_;
  std::optional<Fft<T>> awkward_;
};

namespace {

/// `get` and `set` reach a sample of a line through what `find` gives for the line's number.
template <class T>
void transform_lines(Index count, Index length, bool inverse, const Monitor& monitor, auto find,
                     auto get, auto set) {
  const LineTransform<T> fft(length);
  const T sign = inverse ? -1 : 1;  // The inverse is the conjugate's transform, conjugated.
  parallel_ranges(count, side_by_side, monitor, [&](Range run) {
    std::array<std::decay_t<decltype(find(Index{}))>, side_by_side> lines{};
    for (Index line = run.from; line < run.to; ++line) lines[line - run.from] = find(line);
    Vector<Samples<T>> tile(length);
    for (Index i = 0; i < length; ++i) {
      for (Index lane = 0; lane < run.size(); ++lane) {
        const std::complex<T> value = get(lines[lane], i);
        tile[i].real[lane] = value.real();
        tile[i].imaginary[lane] = sign * value.imag();
      }
    }
    fft.forward(tile, run.size());
    for (Index i = 0; i < length; ++i) {
      for (Index lane = 0; lane < run.size(); ++lane)
        set(lines[lane], i, {tile[i].real[lane], sign * tile[i].imaginary[lane]});
    }
  });
}

template <class T>
void along_columns(Vector<std::complex<T>>& values, const Volumes& shape, bool inverse,
                   const Monitor& monitor) {
  Fourier<T>::along(values, {shape.count * shape.depth, shape.height, shape.width}, inverse,
                    monitor);
  Fourier<T>::along(values, {shape.count, shape.depth, shape.height * shape.width}, inverse,
                    monitor);
}

}  // namespace

template <class T>
void Fourier<T>::along(Spectrum& values, primitives::Lines lines, bool inverse,
                       const Monitor& monitor) {
  if (lines.length == 1) return;
  transform_lines<T>(
      lines.outer * lines.inner, lines.length, inverse, monitor,
      [&](Index line) {
        return &values[line / lines.inner * lines.length * lines.inner + line % lines.inner];
      },
      [&](const std::complex<T>* start, Index i) { return start[i * lines.inner]; },
      [&](std::complex<T>* start, Index i, std::complex<T> value) {
        start[i * lines.inner] = value;
      });
}

template <class T>
void Fourier<T>::transform(Spectrum& values, const Volumes& shape, bool inverse,
                           const Monitor& monitor) {
  along(values, {shape.rows(), shape.width, 1}, inverse, monitor);
  along_columns(values, shape, inverse, monitor);
}

template <class T>
auto Fourier<T>::half_spectrum(const Vector<T>& values, const Volumes& shape,
                               const Monitor& monitor) -> Spectrum {
  const Volumes half = shape.half_spectrum();
  Spectrum spectrum = zeros<std::complex<T>>(half.size());
  transform_lines<T>(
      shape.rows(), shape.width, false, monitor, std::identity(),
      [&](Index row, Index x) { return values[row * shape.width + x]; },
      [&](Index row, Index x, std::complex<T> value) {
        if (x < half.width) spectrum[row * half.width + x] = value;
      });
  along_columns(spectrum, half, false, monitor);
  return spectrum;
}

template <class T>
Vector<T> Fourier<T>::from_half_spectrum(Spectrum spectrum, const Volumes& shape,
                                         const Monitor& monitor) {
  const Volumes half = shape.half_spectrum();
  along_columns(spectrum, half, true, monitor);
  Vector<T> values = zeros<T>(shape.size());
  transform_lines<T>(
      shape.rows(), shape.width, true, monitor, std::identity(),
      [&](Index row, Index x) {
        const std::complex<T>* line = &spectrum[row * half.width];
        return x < half.width ? line[x] : std::conj(line[shape.width - x]);
      },
      [&](Index row, Index x, std::complex<T> value) {
        values[row * shape.width + x] = value.real();
      });
  return values;
}

template struct Fourier<float>;
template struct Fourier<double>;
template struct Fourier<long double>;

}  // namespace lockstep::cpu
