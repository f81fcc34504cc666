#pragma once

#include "gpu/array/line_fft.hpp"
#include "gpu/operators/convolution.hpp"

namespace lockstep::gpu {

/// The periodic convolution of real volumes by our own line transforms, in parts, so that a caller
/// can join its own work to the transforms of the rows. A box lies at the start of each volume.
class LineConvolution {
 public:
  /// Whether the grid's width is even, and its lengths are short and have no prime factor above 7.
  static bool takes(const Volumes& grid);

  LineConvolution(const Volumes& grid, const TransferFunctions<float>& transfer);

  /// Keeps the spectra of the rows of all volumes.
  void transform_rows(const float* in) const;

  /// Convolves what is kept, or correlates it. Only the rows in the box `from` are read, and only
  /// those in `to` are made.
  void filter(const Volumes& from, bool conjugate, const Volumes& to) const;

  void restore_rows(float* out) const;

  /// The rows of a box, and their spectra.
  struct Rows {
    Volumes grid;
    Volumes box;
    Complex<float>* spectra;

    [[nodiscard]] constexpr Index count() const { return grid.count * box.depth * box.height; }

    /// A row's number in the grid.
    [[nodiscard]] constexpr Index place_of(Index row) const {
      const Index plane = row / box.height;
      return row + plane * (grid.height - box.height) +
             plane / box.depth * (grid.depth - box.depth) * grid.height;
    }

    [[nodiscard]] constexpr Complex<float>* spectrum_at(Index place) const {
      return spectra + place * pitch_of(grid);
    }
  };

  [[nodiscard]] Rows rows_of(const Volumes& box) const { return {grid_, box, spectra_.data()}; }
  [[nodiscard]] const LineFft& along_x() const { return along_x_; }

  /// The spectra are padded to whole sectors.
  static constexpr Index pitch_of(const Volumes& grid) {
    return divide_up(grid.width / 2 + 1, 4) * 4;
  }

 private:
  Volumes grid_;
  TransferFunctions<float> transfer_;
  LineFft along_x_;
  LineFft along_y_;
  LineFft along_z_;
  DeviceBuffer<Complex<float>> spectra_;
};

}  // namespace lockstep::gpu
