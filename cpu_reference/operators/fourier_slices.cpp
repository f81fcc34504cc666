#include "cpu_reference/operators/fourier_slices.hpp"

#include <array>
#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/operators/gridding_kernel.hpp"

namespace lockstep::cpu::operators {
namespace {

template <class T>
class Gridding {
 public:
  using W = Wide<T>;
  using Spectrum = typename Fourier<T>::Spectrum;

  Gridding(std::vector<ParallelView<T>> views, Index columns, const Volumes& slices, double scale)
      : views_(std::move(views)),
        columns_(columns),
        slices_(slices),
        scale_(scale),
        length_(ct::padded_length(std::max(columns, slices.longest()))),
        frequencies_(length_ / 2 + 1),
        row_gains_(gridding_gains<T>(slices.height, length_)),
        column_gains_(gridding_gains<T>(slices.width, length_)) {}

  void project(const Vector<T>& volume, Index row, Vector<T>& scan, const Monitor& monitor) const {
    Vector<T> wide = zeros<T>(length_ * length_);
    each_pixel(monitor, [&](Index pixel, Index sample, T gain) {
      wide[sample] = volume[row * slices_.voxels() + pixel] * gain;
    });
    const Spectrum grid = Fourier<T>::half_spectrum(wide, {1, 1, length_, length_}, {monitor.stop});
    wide = Vector<T>();
    const Index views = std::ssize(views_);
    Spectrum spectra = zeros<std::complex<T>>(views * frequencies_);
    parallel_for(views, monitor, [&](Index view) {
      for (Index j = 0; j <= ct::last_frequency(length_); ++j) {
        std::complex<T> sum;
        each_tap(views_[view], j, [&](Index x, Index y, T weight) {
          sum += weight * (x < 0 ? std::conj(grid[cell(-x, -y)]) : grid[cell(x, y)]);
        });
        spectra[view * frequencies_ + j] = sum * std::conj(factor(views_[view], j));
      }
    });
    const Vector<T> lines =
        Fourier<T>::from_half_spectrum(std::move(spectra), {views, 1, 1, length_}, {monitor.stop});
    for (Index view = 0; view < views; ++view)
      std::copy_n(&lines[view * length_], columns_, &scan[(view * slices_.count + row) * columns_]);
  }

  void backproject(const Vector<T>& scan, Index row, Vector<T>& volume,
                   const Monitor& monitor) const {
    const Index views = std::ssize(views_);
    Vector<T> lines = zeros<T>(views * length_);
    for (Index view = 0; view < views; ++view)
      std::copy_n(&scan[(view * slices_.count + row) * columns_], columns_, &lines[view * length_]);
    const Spectrum spectra =
        Fourier<T>::half_spectrum(lines, {views, 1, 1, length_}, {monitor.stop});
    Spectrum grid = zeros<std::complex<T>>(length_ * frequencies_);
    // A band is the rows whose frequencies along y have those magnitudes. Each cell is summed by
    // one thread, in the order of the views.
    constexpr Index band_rows = 64;
    parallel_ranges(frequencies_, band_rows, monitor, [&](Range band) {
      for (Index view = 0; view < views; ++view)
        spread_line(&spectra[view * frequencies_], views_[view], band, grid);
    });
    const Vector<T> wide =
        Fourier<T>::from_half_spectrum(std::move(grid), {1, 1, length_, length_}, {monitor.stop});
    each_pixel(monitor, [&](Index pixel, Index sample, T gain) {
      volume[row * slices_.voxels() + pixel] = wide[sample] * gain;
    });
  }

 private:
  static constexpr W pi = std::numbers::pi_v<W>;
  static constexpr int taps = gridding_taps;

  [[nodiscard]] Index wrapped(Index i) const { return i < 0 ? i + length_ : i; }

  /// The grid has only the frequencies from 0 up along x.
  [[nodiscard]] Index cell(Index x, Index y) const { return wrapped(y) * frequencies_ + x; }

  /// Visits each pixel with its place in the padded slice, whose origin is its middle, and its
  /// gain.
  template <class Visit>
  void each_pixel(const Monitor& monitor, Visit visit) const {
    parallel_for(slices_.height, {monitor.stop}, [&](Index y) {
      for (Index x = 0; x < slices_.width; ++x)
        visit(y * slices_.width + x,
              wrapped(y - slices_.height / 2) * length_ + wrapped(x - slices_.width / 2),
              row_gains_[y] * column_gains_[x]);
    });
  }

  /// The blur and the shift of a view's frequency j.
  [[nodiscard]] std::complex<T> factor(const ParallelView<T>& view, Index j) const {
    const W half_phase = pi * static_cast<W>(j) / static_cast<W>(length_);
    const W response =
        j == 0 ? 1 : squared(std::sin(half_phase * view.blur) / (half_phase * view.blur));
    return std::complex<T>(
        std::polar(response * scale_ / static_cast<W>(length_), 2 * half_phase * view.shift));
  }

  /// Visits the cells around a view's frequency j, with their weights.
  template <class Visit>
  static void each_tap(const ParallelView<T>& view, Index j, Visit visit) {
    const W x = static_cast<W>(j) * view.step_x;
    const W y = static_cast<W>(j) * view.step_y;
    const auto left = static_cast<Index>(std::ceil(x - ct::gridding_reach));
    const auto top = static_cast<Index>(std::ceil(y - ct::gridding_reach));
    std::array<T, taps> across{};
    for (int i = 0; i < taps; ++i)
      across[i] = gridding_kernel(static_cast<T>(static_cast<W>(left + i) - x));
    for (Index row = top; row < top + taps; ++row) {
      const T down = gridding_kernel(static_cast<T>(static_cast<W>(row) - y));
      for (int i = 0; i < taps; ++i) visit(left + i, row, down * across[i]);
    }
  }

  /// Frequency -j has the conjugate value, on the opposite cells.
  void spread_line(const std::complex<T>* spectrum, const ParallelView<T>& view, Range band,
                   Spectrum& grid) const {
    const auto reaching = [&](Index row) {
      const W j = static_cast<W>(row) / std::max<W>(std::abs(view.step_y), 1e-9);
      return std::clamp<Index>(static_cast<Index>(j), 0, ct::last_frequency(length_));
    };
    const Index last = reaching(band.to + taps / 2);
    for (Index j = reaching(band.from - taps / 2 - 1); j <= last; ++j) {
      const std::complex<T> value = spectrum[j] * factor(view, j);
      each_tap(view, j, [&](Index x, Index y, T weight) {
        if (std::abs(y) < band.from || std::abs(y) >= band.to) return;
        if (x >= 0) grid[cell(x, y)] += weight * value;
        if (x <= 0 && j > 0) grid[cell(-x, -y)] += weight * std::conj(value);
      });
    }
  }

  std::vector<ParallelView<T>> views_;
  Index columns_;
  Volumes slices_;
  W scale_;
  Index length_;
  Index frequencies_;
  Vector<T> row_gains_;
  Vector<T> column_gains_;
};

/// One direction of the operator, whose result has `size` values.
template <class T, class Direction>
std::function<Vector<T>(Operand<T>)> slice_by_slice(
    const std::shared_ptr<const Gridding<T>>& gridding, Direction direction, Index slices,
    Index size, const Monitor& monitor) {
  return [=](const Operand<T>& in) {
    Vector<T> out = zeros<T>(size);
    const Monitor quiet{monitor.stop};
    parallel_for(slices, monitor, [&](Index row) {
      std::invoke(direction, *gridding, in.values(), row, out, slices == 1 ? monitor : quiet);
    });
    return out;
  };
}

}  // namespace

template <class T>
LinearOperator<T> fourier_slices(std::vector<ParallelView<T>> views, Index columns,
                                 const Volumes& slices, double scale, const Monitor& monitor) {
  const Index rays = std::ssize(views) * slices.count * columns;
  const auto gridding = shared(Gridding<T>(std::move(views), columns, slices, scale));
  return {
      slices.size(), rays,
      slice_by_slice(gridding, &Gridding<T>::project, slices.count, rays, monitor),
      slice_by_slice(gridding, &Gridding<T>::backproject, slices.count, slices.size(), monitor)};
}

template LinearOperator<float> fourier_slices(std::vector<ParallelView<float>>, Index,
                                              const Volumes&, double, const Monitor&);
template LinearOperator<double> fourier_slices(std::vector<ParallelView<double>>, Index,
                                               const Volumes&, double, const Monitor&);
template LinearOperator<long double> fourier_slices(std::vector<ParallelView<long double>>, Index,
                                                    const Volumes&, double, const Monitor&);

}  // namespace lockstep::cpu::operators
