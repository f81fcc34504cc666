#include "cpu_reference/fourier.hpp"

#include "cpu_reference/fft.hpp"

namespace lockstep::cpu {
namespace {

/// Calls `body` with buffers of that size and with as many lines at a time as they have lanes.
template <class T, class Body>
void each_batch(Index count, Index room, const Monitor& monitor, Body body) {
  parallel_ranges(count, 16 * (1 + 256 / room), monitor, [&](Range run) {
    FftBuffers<T> buffers(room);
    for (Index first = run.from; first < run.to; first += ComplexLanes<T>::count)
      body(buffers, Range{first, std::min(run.to, first + ComplexLanes<T>::count)});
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
void Fourier<T>::along(Spectrum& values, primitives::AxisLines lines, bool inverse,
                       const Monitor& monitor) {
  if (lines.length == 1) return;
  const Fft<T> fft(lines.length);
  each_batch<T>(
      lines.outer * lines.inner, fft.room(), monitor, [&](FftBuffers<T>& buffers, Range batch) {
        // Lanes beyond the batch repeat its last line, so that the loops over them have a fixed
        // length.
        std::array<std::complex<T>*, ComplexLanes<T>::count> starts{};
        for (Index lane = 0; lane < std::ssize(starts); ++lane) {
          const Index line = std::min(batch.from + lane, batch.to - 1);
          starts[lane] =
              &values[line / lines.inner * lines.length * lines.inner + line % lines.inner];
        }
        // The inverse is the conjugate's transform, conjugated.
        for (Index i = 0; i < lines.length; ++i) {
          ComplexLanes<T> sample{};
          for (Index lane = 0; lane < std::ssize(starts); ++lane)
            sample.set(lane, starts[lane][i * lines.inner]);
          buffers.samples[i] = inverse ? sample.conjugated() : sample;
        }
        fft.forward(buffers);
        for (Index i = 0; i < lines.length; ++i) {
          const ComplexLanes<T> sample =
              inverse ? buffers.samples[i].conjugated() : buffers.samples[i];
          for (Index lane = 0; lane < std::ssize(starts); ++lane)
            starts[lane][i * lines.inner] = sample.get(lane);
        }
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
  const RealFft<T> fft(shape.width);
  each_batch<T>(shape.rows(), fft.room(), monitor, [&](FftBuffers<T>& buffers, Range rows) {
    for (Index row = rows.from; row < rows.to; ++row)
      fft.put_line(buffers, row - rows.from, &values[row * shape.width]);
    fft.forward(buffers);
    for (Index row = rows.from; row < rows.to; ++row) {
      for (Index x = 0; x < half.width; ++x)
        spectrum[row * half.width + x] = buffers.samples[x].get(row - rows.from);
    }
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
  const RealFft<T> fft(shape.width);
  each_batch<T>(shape.rows(), fft.room(), monitor, [&](FftBuffers<T>& buffers, Range rows) {
    for (Index row = rows.from; row < rows.to; ++row) {
      for (Index x = 0; x < half.width; ++x)
        buffers.samples[x].set(row - rows.from, spectrum[row * half.width + x]);
    }
    fft.inverse(buffers);
    for (Index row = rows.from; row < rows.to; ++row)
      fft.get_line(buffers, row - rows.from, &values[row * shape.width]);
  });
  return values;
}

template <class T>
void Fourier<T>::filter_lines(Index count, Index length, const Vector<T>& gains,
                              const Monitor& monitor, const LineAccess& fill,
                              const LineAccess& take) {
  const RealFft<T> fft(length);
  each_batch<T>(count, fft.room(), monitor, [&](FftBuffers<T>& buffers, Range lines) {
    Vector<T> samples(length);
    for (Index line = lines.from; line < lines.to; ++line) {
      fill(line, samples);
      fft.put_line(buffers, line - lines.from, samples.data());
    }
    fft.forward(buffers);
    for (Index k = 0; k <= length / 2; ++k) buffers.samples[k] = buffers.samples[k] * gains[k];
    fft.inverse(buffers);
    for (Index line = lines.from; line < lines.to; ++line) {
      fft.get_line(buffers, line - lines.from, samples.data());
      take(line, samples);
    }
  });
}

template struct Fourier<float>;
template struct Fourier<double>;
template struct Fourier<long double>;

}  // namespace lockstep::cpu
