// Padding, cropping, the gains and the turn of the axes are all part of a pass's loads and stores.
// On the side of the frequencies, neighbouring threads have neighbouring lines, and so fill whole
// sectors.

#include <optional>

#include "gpu/array/line_fft.cuh"
#include "gpu/operators/gridding.hpp"
#include "gpu/operators/gridding_kernel.cuh"
#include "gpu/operators/padded_fft.hpp"

namespace lockstep::gpu {
namespace padded_fft {
namespace {

using Value = Complex<float>;
using Pass = PaddedFft::Pass;

/// A block holds about this many values, which is eight lines of 512.
constexpr Index block_values = 4096;

/// The offset of a line's frequency 0. Its others are `pass.lines` apart.
__device__ Index spectrum_of(const Pass& pass, Index line) {
  const Index image = line / pass.lines;
  return line + image * pass.lines * (pass.length - 1);
}

template <class Line>
__device__ void transform_pixels(const Line& line, const Pass& pass, const Value* in) {
  const Value* pixels = in + line.index() * pass.size;
  line.forward([&](int i) {
    const int x = pixel_of(i, pass.size, pass.length);
    if (x >= pass.size) return Value{};
    return pass.gains ? pixels[x] * __ldg(pass.gains + x) : pixels[x];
  });
}

template <class Line>
__device__ void store_pixels(const Line& line, const Pass& pass, Value* out) {
  Value* pixels = out + line.index() * pass.size;
  line.each(pass.size, [&](int x) {
    const Value value = line.sample(sample_of(x, pass.size, pass.length));
    pixels[x] = pass.gains ? value * __ldg(pass.gains + x) : value;
  });
}

void expand_lines(Pass pass, const LineFft& fft, const Value* in, Index count, Value* out) {
  each_line("transforming padded lines", fft, count * pass.lines, [=] __device__(const auto& line) {
    transform_pixels(line, pass, in);
    const auto turned = line.interleaved();
    Value* spectrum = out + spectrum_of(pass, turned.index());
    turned.read_spectrum([&](int k, Value value) { spectrum[k * pass.lines] = value; });
  });
}

void shrink_lines(Pass pass, const LineFft& fft, const Value* in, Index count, Value* out) {
  each_line("transforming padded lines back", fft, count * pass.lines,
            [=] __device__(const auto& line) {
              const auto turned = line.interleaved();
              const Value* spectrum = in + spectrum_of(pass, turned.index());
              turned.inverse([&](int k) { return read_only(spectrum + k * pass.lines); });
              store_pixels(line, pass, out);
            });
}

void filter_lines(Pass pass, const LineFft& fft, Value* lines, Index first, Index count,
                  const float* kernels, mri::Frames frames) {
  const float scale = 1 / static_cast<float>(pass.lines * pass.length);
  each_line("filtering padded lines", fft, count * pass.lines, [=] __device__(const auto& line) {
    transform_pixels(line, pass, lines);
    const auto turned = line.interleaved();
    const Index image = turned.index() / pass.lines;
    const Index frame = frames.count == 1 ? 0 : frames.of(first + image);
    const float* kernel = kernels + turned.index() + (frame * pass.length - image) * pass.lines;
    turned.filter([&](int k) { return __ldg(kernel + k * pass.lines) * scale; });
    store_pixels(line, pass, lines);
  });
}

}  // namespace
}  // namespace padded_fft

PaddedFft::PaddedFft(const Volumes& image, const Volumes& grid, bool for_gridding) {
  Index values = image.voxels();
  for (int k = 0; k < grid.dimensions; ++k) {
    const Index size = k == 0 ? image.width : k == 1 ? image.height : image.depth;
    const Index length = k == 0 ? grid.width : k == 1 ? grid.height : grid.depth;
    const bool as_before = k > 0 && passes_.back().length == length;
    ffts_.push_back(as_before ? ffts_.back() : LineFft(length, padded_fft::block_values));
    if (for_gridding) gains_.push_back(kernel_gains(size, length));
    passes_.push_back({static_cast<int>(size), static_cast<int>(length), values / size,
                       for_gridding ? gains_.back().data() : nullptr});
    values = values / size * length;
  }
}

void PaddedFft::expand(const Complex<float>* in, Index count, int passes,
                       Complex<float>* out) const {
  std::optional<Values> held;
  for (int k = 0; k + 1 < passes; ++k) {
    const Values next(count * passes_[k].lines * passes_[k].length);
    padded_fft::expand_lines(passes_[k], ffts_[k], in, count, next.data());
    in = held.emplace(next).data();
  }
  padded_fft::expand_lines(passes_[passes - 1], ffts_[passes - 1], in, count, out);
}

void PaddedFft::shrink(const Complex<float>* in, Index count, int passes,
                       Complex<float>* out) const {
  std::optional<Values> held;
  for (int k = passes - 1; k > 0; --k) {
    const Values next(count * passes_[k].lines * passes_[k].size);
    padded_fft::shrink_lines(passes_[k], ffts_[k], in, count, next.data());
    in = held.emplace(next).data();
  }
  padded_fft::shrink_lines(passes_[0], ffts_[0], in, count, out);
}

void PaddedFft::forward(const Complex<float>* images, Index count, Complex<float>* grids) const {
  expand(images, count, static_cast<int>(passes_.size()), grids);
}

void PaddedFft::adjoint(const Complex<float>* grids, Index count, Complex<float>* images) const {
  shrink(grids, count, static_cast<int>(passes_.size()), images);
}

void PaddedFft::filter(const Complex<float>* images, Index first, Index count, const float* kernels,
                       mri::Frames frames, Complex<float>* out) const {
  const int last = static_cast<int>(passes_.size()) - 1;
  const Values lines(count * passes_[last].lines * passes_[last].size);
  expand(images, count, last, lines.data());
  padded_fft::filter_lines(passes_[last], ffts_[last], lines.data(), first, count, kernels, frames);
  shrink(lines.data(), count, last, out);
}

}  // namespace lockstep::gpu
