// A step of Richardson-Lucy by line transforms. The division by the blurred estimate lies between
// two transforms of a row in shared memory, and the correction is part of the last store.

#include "gpu/array/line_fft.cuh"
#include "gpu/base/each.cuh"
#include "gpu/operators/line_convolution.hpp"
#include "gpu/stages/deconvolution/richardson_lucy.cuh"

namespace lockstep::gpu {
namespace {

/// Two neighbouring pixels of a row.
using PixelPair = Complex<float>;

DeviceBuffer<Totals> divide_rows(const RichardsonLucy<float>& passes, const LineConvolution& blur,
                                 const float* levels) {
  const LineConvolution::Rows rows = blur.rows_of(passes.image);
  const Index blocks = blur.along_x().blocks_for(rows.count());
  const DeviceBuffer<Totals> partials(blocks);
  each_line("dividing rows", blur.along_x(), rows.count(),
            [=, given = passes.input, background = passes.background,
             floor = static_cast<float>(passes.floors.blurred),
             totals = partials.data()] __device__(const auto& line) {
              const auto width = static_cast<int>(rows.box.width);
              const float least = floor * levels[line.index() / (rows.box.depth * rows.box.height)];
              const float* data = given + line.index() * width;
              PixelPair* spectrum = rows.spectrum_at(rows.place_of(line.index()));
              line.inverse_real([&](int k) { return spectrum[k]; });
              Totals own;
              const auto measured = [&](int x) { return x < width ? __ldg(data + x) : 0.0F; };
              const auto ratio = [&](int x, float value, float blurred) {
                if (x >= width) return 0.0F;
                value = at_least(value, 0.0F);
                own = own + Totals{power(blurred + background - value), power(value)};
                return quotient(value, at_least(blurred + background, least));
              };
              line.forward_changed(
                  [&](int i) { return PixelPair{measured(2 * i), measured(2 * i + 1)}; },
                  [&](int i, PixelPair values, PixelPair blurred) {
                    return PixelPair{ratio(2 * i, values.re, blurred.re),
                                     ratio(2 * i + 1, values.im, blurred.im)};
                  });
              line.read_half_spectrum([&](int k, PixelPair value) { spectrum[k] = value; });
              store_totals(own, totals);
            });
  return sum_partials(partials, 1, blocks);
}

void correct_rows(const RichardsonLucy<float>& passes, const LineConvolution& blur,
                  const float* from, const float* weight, float* out) {
  const LineConvolution::Rows rows = blur.rows_of(passes.grid);
  each_line(
      "correcting rows", blur.along_x(), rows.count(),
      [=, psfs = passes.transfer, floors = passes.floors] __device__(const auto& line) {
        const PixelPair* spectrum = rows.spectrum_at(line.index());
        line.inverse_real([&](int k) { return read_only(spectrum + k); });
        const Index first = line.index() * rows.grid.width;
        const Index volume = line.index() / (rows.grid.depth * rows.grid.height);
        const auto* before = reinterpret_cast<const PixelPair*>(from + first);
        const auto* seen = reinterpret_cast<const PixelPair*>(
            weight + first + (psfs.psf_of(volume) - volume) * rows.grid.voxels());
        auto* after = reinterpret_cast<PixelPair*>(out + first);
        line.each_read(
            static_cast<int>(rows.grid.width / 2),
            [&](int i) { return Pack<PixelPair, 2>{read_only(before + i), read_only(seen + i)}; },
            [&](int i, Pack<PixelPair, 2> own) {
              const PixelPair change = line.sample(i);
              after[i] = {corrected(change.re, own.at[0].re, own.at[1].re, floors),
                          corrected(change.im, own.at[0].im, own.at[1].im, floors)};
            });
      });
}

}  // namespace

DeviceBuffer<Totals> correction_by_lines(const RichardsonLucy<float>& passes, const float* from,
                                         const float* levels, const float* weight, float* out) {
  const LineConvolution blur(passes.grid, passes.transfer);
  blur.transform_rows(from);
  blur.filter(passes.grid, false, passes.image);
  const DeviceBuffer<Totals> misfit = divide_rows(passes, blur, levels);
  blur.filter(passes.image, true, passes.grid);
  weight ? correct_rows(passes, blur, from, weight, out) : blur.restore_rows(out);
  return misfit;
}

}  // namespace lockstep::gpu
