#include "cpu_reference/stages/ct/ramp_filter.hpp"

#include <numbers>

#include "core/stages/ct/projection_geometry.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/fourier.hpp"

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

/// H(f) W(f) / length at the frequencies 0 to length / 2. H comes from the band-limited ramp's
/// samples in space, not from |f|, which would lose the mean of the image.
template <class T>
std::vector<T> response(Index length, const std::string& window, double arc_step) {
  using W = Wide<T>;
  std::vector<W> kernel(length);
  kernel[0] = 0.25;
  for (Index n = 1; n <= length / 2; n += 2) {
    kernel[n] = kernel[length - n] = -1 / std::pow(std::numbers::pi_v<W> * static_cast<W>(n), 2);
    const W angle = std::min<W>(static_cast<W>(n) * arc_step, 2 * ct::widest_arc);
    if (angle > 0) kernel[n] = kernel[length - n] *= std::pow(angle / std::sin(angle), 2);
  }
  const auto spectrum = Fourier<W>::half_spectrum(kernel, {1, 1, 1, length}, {});
  std::vector<T> result(length / 2 + 1);
  for (Index k = 0; k <= length / 2; ++k) {
    const W f = static_cast<W>(2 * k) / static_cast<W>(length);
    result[k] = static_cast<T>(spectrum[k].real() * window_at(window, f) / static_cast<W>(length));
  }
  return result;
}

template <class T>
void filter_lines(HostTask& task, const Array& given, const std::vector<long double>& scales,
                  double arc_step) {
  const ArraySpec& scan = given.spec();
  const auto in = given.values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  const Index length = ct::padded_length(columns);
  const std::string padding = task.parameters().choice("padding");
  std::vector<T> share(length, padding == "edge" ? 1 : 0);  // Indexed by distance from the end.
  for (Index distance = 0; padding == "fade" && 2 * distance < columns; ++distance) {
    const T t = static_cast<T>(2 * distance) / static_cast<T>(columns);
    share[distance] = (1 - t) * (1 - t) * (1 + 2 * t);
  }

  const std::vector<T> gain = response<T>(length, task.parameters().choice("window"), arc_step);

  const auto pad_line = [&](Index line, Vector<T>& padded) {
    for (Index i = 0; i < columns; ++i) padded[i] = finite_or_zero(in[line * columns + i]);
    const Index seam = (length + columns) / 2;
    for (Index i = columns; i < seam; ++i) padded[i] = padded[columns - 1] * share[i - columns + 1];
    for (Index i = seam; i < length; ++i) padded[i] = padded[0] * share[length - i];
  };
  const auto write_line = [&](Index line, const Vector<T>& filtered) {
    const auto scale = static_cast<T>(scales[line / rows]);
    for (Index i = 0; i < columns; ++i) out[line * columns + i] = scale * filtered[i];
  };
  Fourier<T>::filter_lines(scan.extent(0) * rows, length, gain, task.monitor, pad_line, write_line);
}

}  // namespace

void ramp_filter(HostTask& task, const Array& lines, const std::vector<long double>& scales,
                 double arc_step) {
  with_precision(task, [&]<class T>(T) { filter_lines<T>(task, lines, scales, arc_step); });
}

}  // namespace lockstep::cpu
