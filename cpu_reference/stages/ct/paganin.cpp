#include "core/stages/ct/definitions.hpp"
#include "core/stages/ct/view_sampling.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/vectors.hpp"

namespace lockstep::cpu {
namespace {

template <class T>
void paganin_filter(HostTask& task) {
  const ArraySpec& scan = task.input().spec();
  const auto in = task.input().values<Stored<T>>();
  const auto out = task.outputs[0].writable<Stored<T>>();
  const Index rows = scan.extent(1);
  const Index columns = scan.extent(2);
  // Copies of a single row would add nothing to its spectrum.
  const Volumes padded{1, 1, rows == 1 ? 1 : ct::padded_length(rows), ct::padded_length(columns)};
  const Index half = padded.half_spectrum().width;
  const ct::PaganinCoefficients blur = ct::paganin_blur(scan, task.parameters());
  const Vector<T> gains = tabulate(padded.height * half, [&](Index i) {
    return static_cast<T>(1 /
                          (1 + blur.down * squared(frequency(i / half, padded.height)) +
                           blur.across * squared(frequency(i % half, padded.width))) /
                          padded.size());
  });
  const auto nearest = [](Index i, Index size, Index length) {
    return i < (size + length) / 2 ? std::min(i, size - 1) : 0;
  };
  parallel_for(scan.extent(0), task.monitor, [&](Index view) {
    const Vector<T> frame = tabulate(padded.size(), [&](Index i) {
      const T value = in[(view * rows + nearest(i / padded.width, rows, padded.height)) * columns +
                         nearest(i % padded.width, columns, padded.width)];
      return std::isfinite(value) ? value : 1;
    });
    auto spectrum = Fourier<T>::half_spectrum(frame, padded, {task.monitor.stop});
    for (std::size_t i = 0; i < gains.size(); ++i) spectrum[i] *= gains[i];
    const Vector<T> smooth =
        Fourier<T>::from_half_spectrum(std::move(spectrum), padded, {task.monitor.stop});
    for (Index row = 0; row < rows; ++row)
      std::copy_n(&smooth[row * padded.width], columns, &out[(view * rows + row) * columns]);
  });
}

}  // namespace

void paganin(HostTask& task) {
  with_precision(task, [&]<class T>(T) { paganin_filter<T>(task); });
}

}  // namespace lockstep::cpu
