#include <array>
#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

/// Spreads the views' spectra onto a Cartesian grid, transforms that back, and divides by the
/// kernel's transform.
template <class T>
class Gridding {
 public:
  using W = Wide<T>;
  using Spectrum = typename Fourier<T>::Spectrum;

  explicit Gridding(const HostTask& task)
      : scan_(task.input().spec()),
        size_(task.outputs[0].spec().extent(2)),
        length_(ct::padded_length(std::max(size_, scan_.extent(2)))),
        center_(task.outputs[0].spec().attributes[attribute::center].value_or(0)),
        values_(finite_input<T>(task)),
        gains_(tabulate(
            size_, [&](Index i) { return static_cast<T>(1 / kernel_transform(i - size_ / 2)); })) {}

  void reconstruct(Index row, Stored<T>* image, const Monitor& monitor) const {
    const Index views = scan_.extent(0);
    Vector<T> lines = zeros<T>(views * length_);
    for (Index view = 0; view < views; ++view)
      std::copy_n(&values_[view * scan_.stride(0) + row * scan_.extent(2)], scan_.extent(2),
                  &lines[view * length_]);
    const Spectrum spectra =
        Fourier<T>::half_spectrum(lines, {views, 1, 1, length_}, {monitor.stop});
    Spectrum grid = zeros<std::complex<T>>(length_ * (length_ / 2 + 1));
    // A band is the rows whose frequencies along y have those magnitudes. Each cell is summed by
    // one thread, in the order of the views.
    constexpr Index band_rows = 32;
    parallel_ranges(length_ / 2 + 1, band_rows, monitor, [&](Range band) {
      for (Index view = 0; view < views; ++view)
        spread_line(&spectra[view * (length_ / 2 + 1)], scan_.attributes[attribute::angles][view],
                    band, grid);
    });
    const Vector<T> wide =
        Fourier<T>::from_half_spectrum(std::move(grid), {1, 1, length_, length_}, {monitor.stop});
    const auto wrapped = [&](Index i) { return (i - size_ / 2 + length_) % length_; };
    parallel_for(size_, {monitor.stop}, [&](Index y) {
      for (Index x = 0; x < size_; ++x)
        image[y * size_ + x] = wide[wrapped(y) * length_ + wrapped(x)] * gains_[y] * gains_[x];
    });
  }

 private:
  static constexpr W pi = std::numbers::pi_v<W>;
  static constexpr int taps = 7;

  template <class R>
  static R kernel(R t) {
    constexpr auto beta = static_cast<R>(ct::gridding_beta);
    const R inside = 1 - t * t / static_cast<R>(ct::gridding_reach * ct::gridding_reach);
    return inside > 0 ? std::exp(beta * (std::sqrt(inside) - 1)) - std::exp(-beta) : 0;
  }

  [[nodiscard]] W kernel_transform(Index pixel) const {
    constexpr int steps = 32;  // In each cell.
    W sum = 0;
    for (int i = -4 * steps; i <= 4 * steps; ++i) {
      const W t = static_cast<W>(i) / steps;
      sum += kernel(t) * std::cos(2 * pi * t * static_cast<W>(pixel) / static_cast<W>(length_));
    }
    return sum / steps;
  }

  void spread_line(const std::complex<T>* spectrum, W angle, Range band, Spectrum& grid) const {
    const W step_x = std::cos(angle);
    const W step_y = -std::sin(angle);
    const W shift = center_ + (size_ % 2 == 0 ? (step_x + step_y) / 2 : 0);
    const auto reaching = [&](Index row) {
      const W j = static_cast<W>(row) / std::max<W>(std::abs(step_y), 1e-9);
      return std::clamp<Index>(static_cast<Index>(j), 0, ct::last_frequency(length_));
    };
    const Index last = reaching(band.to + taps / 2);
    for (Index j = reaching(band.from - taps / 2 - 1); j <= last; ++j) {
      const W half_phase = pi * static_cast<W>(j) / static_cast<W>(length_);
      const W response = j == 0 ? 1 : squared(std::sin(half_phase) / half_phase);
      const std::complex<T> value =
          spectrum[j] *
          std::complex<T>(std::polar(response / static_cast<W>(length_), 2 * half_phase * shift));
      spread(value, static_cast<W>(j) * step_x, static_cast<W>(j) * step_y, band, grid);
      if (j > 0)
        spread(std::conj(value), static_cast<W>(-j) * step_x, static_cast<W>(-j) * step_y, band,
               grid);
    }
  }

  /// The grid has only the frequencies from 0 up along x.
  void spread(std::complex<T> value, W x, W y, Range band, Spectrum& grid) const {
    const auto left = static_cast<Index>(std::ceil(x - ct::gridding_reach));
    const auto top = static_cast<Index>(std::ceil(y - ct::gridding_reach));
    if (left + taps <= 0) return;
    std::array<T, taps> across{};
    for (int i = 0; i < taps; ++i) across[i] = kernel(static_cast<T>(static_cast<W>(left + i) - x));
    for (Index row = top; row < top + taps; ++row) {
      const Index wrapped = (row + length_) % length_;
      const Index magnitude = std::min(wrapped, length_ - wrapped);
      if (magnitude < band.from || magnitude >= band.to) continue;
      const std::complex<T> part = value * kernel(static_cast<T>(static_cast<W>(row) - y));
      std::complex<T>* line = &grid[wrapped * (length_ / 2 + 1)];
      for (Index i = std::max<Index>(0, -left); i < taps; ++i) line[left + i] += part * across[i];
    }
  }

  const ArraySpec& scan_;
  Index size_;
  Index length_;
  W center_;
  Vector<T> values_;
  Vector<T> gains_;
};

}  // namespace

void fourier_backproject(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    const Gridding<T> gridding(task);
    const ArraySpec& volume = task.outputs[0].spec();
    const Monitor quiet{task.monitor.stop};
    parallel_for(volume.extent(0), task.monitor, [&](Index row) {
      gridding.reconstruct(row, &task.outputs[0].writable<Stored<T>>()[row * volume.stride(0)],
                           volume.extent(0) == 1 ? task.monitor : quiet);
    });
  });
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
