#pragma once

#include <array>

#include "core/stages/mri/trajectory.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/operators/gridding_kernel.hpp"

namespace lockstep::cpu {

/// The DFT of images that are padded to the NUFFT's grid, with their middle pixel first. An axis is
/// padded only as it is transformed.
template <class T>
class PaddedDft {
 public:
  using Values = Vector<std::complex<T>>;

  PaddedDft(const Volumes& images, bool for_gridding) : grid(mri::nufft_grid(images)) {
    const std::array sizes{images.width, images.height, images.depth};
    const std::array lengths{grid.width, grid.height, grid.depth};
    Index inner = 1;
    for (int k = 0; k < grid.dimensions; inner *= lengths[k++])
      axes_.push_back({sizes[k], lengths[k], inner,
                       for_gridding ? operators::gridding_gains<T>(sizes[k], lengths[k])
                                    : Vector<T>(sizes[k], 1)});
  }

  [[nodiscard]] Values forward(Values values, const Monitor& monitor) const {
    for (const PaddedAxis& axis : axes_) {
      const Index lines = std::ssize(values) / axis.size / axis.inner;
      Values padded = zeros<std::complex<T>>(lines * axis.length * axis.inner);
      axis.each_pixel(
          lines, [&](Index pixel, Index cell, T gain) { padded[cell] = values[pixel] * gain; });
      values = std::move(padded);
      Fourier<T>::along(values, {lines, axis.length, axis.inner}, false, monitor);
    }
    return values;
  }

  [[nodiscard]] Values adjoint(Values values, const Monitor& monitor) const {
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); ++axis) {
      const Index lines = std::ssize(values) / axis->length / axis->inner;
      Fourier<T>::along(values, {lines, axis->length, axis->inner}, true, monitor);
      Values cut = zeros<std::complex<T>>(lines * axis->size * axis->inner);
      axis->each_pixel(lines,
                       [&](Index pixel, Index cell, T gain) { cut[pixel] = values[cell] * gain; });
      values = std::move(cut);
    }
    return values;
  }

  Volumes grid;

 private:
  struct PaddedAxis {
    Index size;
    Index length;
    Index inner;
    Vector<T> gains;

    template <class Visit>
    void each_pixel(Index lines, Visit visit) const {
      parallel_ranges(lines, std::max<Index>(1, vector_grain / (size * inner)), {}, [&](Range run) {
        for (Index line = run.from; line < run.to; ++line) {
          for (Index i = 0; i < size; ++i) {
            const Index cell = i < size / 2 ? i - size / 2 + length : i - size / 2;
            for (Index x = 0; x < inner; ++x)
              visit((line * size + i) * inner + x, (line * length + cell) * inner + x, gains[i]);
          }
        }
      });
    }
  };

  std::vector<PaddedAxis> axes_;
};

}  // namespace lockstep::cpu
