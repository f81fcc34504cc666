#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>

#include <unsupported/Eigen/FFT>

#include "core/stages/ct/parallel_geometry.hpp"
#include "core/stages/ct/stages.hpp"
#include "cpu_reference/stages/ct/parallel_stages.hpp"
#include "cpu_reference/stages/ct/stages.hpp"

namespace lockstep::cpu {
namespace {

template <class W>
W window_at(const std::string& window, W f) {
  constexpr W pi = std::numbers::pi_v<W>;
  if (window == "shepp-logan") return f == 0 ? 1 : std::sin(pi * f / 2) / (pi * f / 2);
  if (window == "cosine") return std::cos(pi * f / 2);
  if (window == "hamming") return (54 + 46 * std::cos(pi * f)) / 100;
  if (window == "hann") return (1 + std::cos(pi * f)) / 2;
  if (window == "parzen") return 2 * f <= 1 ? 1 - 6 * f * f * (1 - f) : 2 * std::pow(1 - f, 3);
  return 1;
}

/// H(f) W(f) at the frequencies 0 to length / 2. H comes from the band-limited ramp's samples in
/// space, not from |f|, which would lose the mean of the image.
template <class T>
std::vector<T> response(Index length, const std::string& window) {
  using W = Wide<T>;
  std::vector<W> kernel(length);
  kernel[0] = 0.25;
  for (Index n = 1; n <= length / 2; n += 2) {
    kernel[n] = kernel[length - n] = -1 / std::pow(std::numbers::pi_v<W> * static_cast<W>(n), 2);
  }
  std::vector<std::complex<W>> spectrum;
  Eigen::FFT<W>().fwd(spectrum, kernel);
  std::vector<T> result(length / 2 + 1);
  for (Index k = 0; k <= length / 2; ++k) {
    const W f = static_cast<W>(2 * k) / static_cast<W>(length);
    result[k] = static_cast<T>(spectrum[k].real() * window_at(window, f));
  }
  return result;
}

template <class W>
std::vector<W> view_weights(const std::vector<double>& angles) {
  constexpr W pi = std::numbers::pi_v<W>;
  const std::size_t count = angles.size();
  std::vector<std::pair<W, std::size_t>> views;
  views.reserve(count);
  for (std::size_t view = 0; view < count; ++view) {
    views.emplace_back(angles[view] - pi * std::floor(angles[view] / pi), view);
  }
  std::ranges::sort(views);

  std::vector<W> gap_after(count);
  for (std::size_t i = 0; i < count; ++i) {
    gap_after[i] = (i + 1 < count ? views[i + 1].first : views[0].first + pi) - views[i].first;
  }
  const auto widest = std::ranges::max_element(gap_after);
  if (ct::missing_wedge(angles) > 0) {
    *widest = 0;
    *widest = std::ranges::max(gap_after);
  }

  // Walk once around the circle from the widest gap, closing a direction at each real gap.
  std::vector<W> weights(count);
  std::vector<std::size_t> direction;
  W share = *widest / 2;
  for (std::size_t step = 1; step <= count; ++step) {
    const std::size_t i = (widest - gap_after.begin() + step) % count;
    direction.push_back(views[i].second);
    if (gap_after[i] <= ct::same_direction && step < count) {
      share += gap_after[i];
      continue;
    }
    share += gap_after[i] / 2;
    for (const std::size_t view : direction)
      weights[view] = share / static_cast<W>(direction.size());
    direction.clear();
    share = gap_after[i] / 2;
  }
  return weights;
}

template <class T>
void filter_lines(HostTask& task, const Array& given, const std::vector<long double>& scales) {
  const ArraySpec& scan = given.spec();
  const auto in = given.values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const Index length = ct::padded_length(columns);
  const std::string padding = task.parameters().choice("padding");
  std::vector<T> share(length, padding == "edge" ? 1 : 0);  // By the distance from the line's end.
  for (Index distance = 0; padding == "fade" && 2 * distance < columns; ++distance) {
    const T t = static_cast<T>(2 * distance) / static_cast<T>(columns);
    share[distance] = (1 - t) * (1 - t) * (1 + 2 * t);
  }

  const std::vector<T> gain = response<T>(length, task.parameters().choice("window"));

  parallel_ranges(scan.extent(0) * rows, 128, task.monitor, [&](Range lines) {
    Eigen::FFT<T> fft;
    fft.SetFlag(Eigen::FFT<T>::HalfSpectrum);
    std::vector<T> padded(length);
    std::vector<std::complex<T>> spectrum(gain.size());
    for (Index line = lines.from; line < lines.to; ++line) {
      for (Index i = 0; i < columns; ++i) padded[i] = finite_or_zero(in[line * columns + i]);
      const Index seam = (length + columns) / 2;
      for (Index i = columns; i < seam; ++i)
        padded[i] = padded[columns - 1] * share[i - columns + 1];
      for (Index i = seam; i < length; ++i) padded[i] = padded[0] * share[length - i];

      fft.fwd(spectrum.data(), padded.data(), length);
      for (std::size_t k = 0; k < gain.size(); ++k) spectrum[k] *= gain[k];
      fft.inv(padded.data(), spectrum.data(), length);

      const auto scale = static_cast<T>(scales[line / rows]);
      for (Index i = 0; i < columns; ++i) out[line * columns + i] = scale * padded[i];
    }
  });
}

}  // namespace

void ramp_filter(HostTask& task, const Array& lines, const std::vector<long double>& scales) {
  with_precision(task, [&]<class T>(T) { filter_lines<T>(task, lines, scales); });
}

void fbp_filter(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  if (ct::is_offset(scan, task.parameters())) return weigh_and_filter(task);
  const double pixel = scan.axes[2].spacing > 0 ? scan.axes[2].spacing : 1;
  const Region& region = task.call.region;
  std::vector<long double> scales;
  with_precision(task, [&]<class T>(T) {
    const auto weights = view_weights<Wide<T>>(region.whole.attributes[attribute::angles]);
    for (Index view = 0; view < scan.extent(0); ++view)
      scales.push_back(weights[region.offset[0] + view] / pixel);
  });
  ramp_filter(task, task.input(), scales);
  task.counts["not_finite"] = count_not_finite(task.input());
}

}  // namespace lockstep::cpu
