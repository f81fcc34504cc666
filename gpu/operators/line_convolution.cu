// A convolution of volumes is five passes where cuFFT needs seven: along x and y, along z forth and
// back with the filter between, and back along y and x. Lines that are zeros, or that nobody will
// read, are left out. The spectrum is [volume][z][y][x], with its rows padded to whole sectors.

#include <bit>

#include "gpu/array/line_fft.cuh"
#include "gpu/operators/line_convolution.hpp"

namespace lockstep::gpu {
namespace by_lines {
namespace {

using Value = Complex<float>;

constexpr Index block_values = 4096;
constexpr int row_share = 20;
constexpr int column_share = 32;
/// Four lines fill a sector. More of them side by side would meet in the banks of shared memory.
constexpr int sector_bits = 2;

/// A thread has `share` values, as with fewer, more threads wait in a pass of a high radix. The
/// passes of a power of two suit 16.
LineFft transform_of(Index length, int share) {
  return LineFft(length, block_values,
                 std::has_single_bit(static_cast<std::uint64_t>(length)) ? 16 : share);
}

/// Lines of the spectrum along y or z. Each volume has `planes` planes of them.
struct Columns {
  Volumes grid;
  Index planes;
  Index plane_rows;  ///< The rows from one plane to the next.
  Index step_rows;   ///< The rows from one value of a line to the next.
  int read;          ///< The values after these are 0.
  int written;       ///< The values after these are not needed.

  [[nodiscard]] constexpr Index count() const {
    return grid.count * planes * LineConvolution::pitch_of(grid);
  }
};

/// One of those lines. A line in the padding reads and writes nothing.
struct Column {
  __device__ Column(const Columns& columns, Index line, Value* spectrum) {
    const Index pitch = LineConvolution::pitch_of(columns.grid);
    const Index plane = line / pitch;
    x = static_cast<int>(line - plane * pitch);
    volume = plane / columns.planes;
    row = (plane - volume * columns.planes) * columns.plane_rows;
    first = spectrum + (volume * columns.grid.depth * columns.grid.height + row) * pitch + x;
    step = columns.step_rows * pitch;
    read = 2 * x <= columns.grid.width ? columns.read : 0;
    written = read > 0 ? columns.written : 0;
  }

  __device__ Value operator()(int i) const { return i < read ? first[i * step] : Value{}; }

  template <class Line>
  __device__ void store_samples(const Line& line) const {
    line.each(written, [&](int i) { first[i * step] = line.sample(i); });
  }

  int x;
  Index volume;
  Index row;
  Value* first;
  Index step;
  int read;
  int written;
};

void transform_columns(Columns columns, const LineFft& fft, Value* spectrum) {
  each_line("transforming columns", fft, columns.count(), [=] __device__(const auto& own) {
    const auto line = own.interleaved(sector_bits);
    const Column column(columns, line.index(), spectrum);
    line.forward(column);
    line.read_spectrum([&](int k, Value value) {
      if (k < column.written) column.first[k * column.step] = value;
    });
  });
}

void restore_columns(Columns columns, const LineFft& fft, Value* spectrum) {
  each_line("transforming columns back", fft, columns.count(), [=] __device__(const auto& own) {
    const auto line = own.interleaved(sector_bits);
    const Column column(columns, line.index(), spectrum);
    line.inverse(column);
    column.store_samples(line);
  });
}

void filter_columns(Columns columns, const LineFft& fft, TransferFunctions<float> transfer,
                    bool conjugate, Value* spectrum) {
  const Volumes half = columns.grid.half_spectrum();
  const float scale = 1 / static_cast<float>(columns.grid.voxels());
  const float imaginary_scale = conjugate ? -scale : scale;
  each_line("filtering columns", fft, columns.count(), [=] __device__(const auto& own) {
    const auto line = own.interleaved(sector_bits);
    const Column column(columns, line.index(), spectrum);
    line.forward(column);
    const Value* gains = transfer.spectra + transfer.psf_of(column.volume) * half.voxels() +
                         column.row * half.width + min(Index{column.x}, half.width - 1);
    line.filter([&, step = columns.step_rows * half.width](int k) {
      const Value gain = read_only(gains + k * step);
      return Value{gain.re * scale, gain.im * imaginary_scale};
    });
    column.store_samples(line);
  });
}

}  // namespace
}  // namespace by_lines

bool LineConvolution::takes(const Volumes& grid) {
  constexpr Index longest_column = by_lines::block_values >> by_lines::sector_bits;
  return grid.width % 2 == 0 && grid.width > 2 && grid.width <= by_lines::block_values &&
         grid.height > 1 && std::max(grid.height, grid.depth) <= longest_column &&
         LineFft::takes(grid.width) && LineFft::takes(grid.height) && LineFft::takes(grid.depth);
}

LineConvolution::LineConvolution(const Volumes& grid, const TransferFunctions<float>& transfer)
    : grid_(grid),
      transfer_(transfer),
      along_x_(by_lines::transform_of(grid.width / 2, by_lines::row_share)),
      along_y_(by_lines::transform_of(grid.height, by_lines::column_share)),
      along_z_(grid.depth > 1 ? by_lines::transform_of(grid.depth, by_lines::column_share)
                              : along_y_),
      spectra_(grid.rows() * pitch_of(grid)) {}

void LineConvolution::transform_rows(const float* in) const {
  each_line("transforming rows", along_x_, grid_.rows(),
            [in, rows = rows_of(grid_)] __device__(const auto& line) {
              const auto* pairs =
                  reinterpret_cast<const Complex<float>*>(in + line.index() * rows.grid.width);
              line.forward([&](int i) { return read_only(pairs + i); });
              Complex<float>* out = rows.spectrum_at(line.index());
              line.read_half_spectrum([&](int k, Complex<float> value) { out[k] = value; });
            });
}

void LineConvolution::restore_rows(float* out) const {
  each_line("transforming rows back", along_x_, grid_.rows(),
            [out, rows = rows_of(grid_)] __device__(const auto& line) {
              const Complex<float>* in = rows.spectrum_at(line.index());
              line.inverse_real([&](int k) { return read_only(in + k); });
              auto* pairs = reinterpret_cast<Complex<float>*>(out + line.index() * rows.grid.width);
              line.each(static_cast<int>(rows.grid.width / 2),
                        [&](int i) { pairs[i] = line.sample(i); });
            });
}

void LineConvolution::filter(const Volumes& from, bool conjugate, const Volumes& to) const {
  const auto down = [&](Index planes, Index read, Index written) {
    return by_lines::Columns{
        grid_, planes, grid_.height, 1, static_cast<int>(read), static_cast<int>(written)};
  };
  if (grid_.depth == 1)
    return by_lines::filter_columns(down(1, from.height, to.height), along_y_, transfer_, conjugate,
                                    spectra_.data());
  by_lines::transform_columns(down(from.depth, from.height, grid_.height), along_y_,
                              spectra_.data());
  by_lines::filter_columns({grid_, grid_.height, 1, grid_.height, static_cast<int>(from.depth),
                            static_cast<int>(to.depth)},
                           along_z_, transfer_, conjugate, spectra_.data());
  by_lines::restore_columns(down(to.depth, grid_.height, to.height), along_y_, spectra_.data());
}

}  // namespace lockstep::gpu
