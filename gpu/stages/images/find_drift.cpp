#include "gpu/stages/images/find_drift.hpp"

#include <algorithm>

#include "core/stages/images/definitions.hpp"
#include "gpu/stages/catalog.hpp"

namespace lockstep::gpu {
namespace {

template <class T>
void measure_drift(Task& task) {
  const Volumes series = images::volumes_of(task.spec(), task.parameters());
  const Index voxels = series.voxels();
  const Index frame_bytes = voxels * Index{sizeof(Complex<T>)};
  const bool chained = task.parameters().choice("reference") == "previous";
  // Batches are even, so that they share a plan. The last overlaps the one before.
  const Index batches = divide_up(series.count, std::max<Index>(1, (Index{1} << 21) / voxels));
  const Volumes batch = series.times(divide_up(series.count, batches));
  const DeviceBuffer<Complex<T>> spectra(voxels + batch.size());  // The first is a reference.
  const DeviceBuffer<Complex<T>> surfaces(batch.size());
  const DeviceBuffer<double> places(series.count * series.dimensions);
  Complex<T>* frames = spectra.data() + voxels;
  for (Index done = 0, before = 0; done < series.count; done += batch.count) {
    task.progress(done, series.count);
    const Index first = std::min(done, series.count - batch.count);
    if (chained && first > 0)
      copy_on_device(spectra.data(), frames + (first - before - 1) * voxels, frame_bytes);
    PhaseCorrelation<T>::window(task.input<T>() + first * voxels, frames, batch);
    task.plans().transform(dtype_of<T>(), batch, frames, frames, false);
    if (first == 0) copy_on_device(spectra.data(), frames, frame_bytes);
    PhaseCorrelation<T>::whiten(frames, spectra.data(), chained ? voxels : 0, surfaces.data(),
                                batch, images::drift_noise_floor, images::drift_peak_width);
    task.plans().transform(dtype_of<T>(), batch, surfaces.data(), surfaces.data(), true);
    PhaseCorrelation<T>::locate_peaks(surfaces.data(), batch,
                                      places.data() + first * series.dimensions);
    before = first;
  }
  std::vector<double> shifts = fetch(places.data(), series.count * series.dimensions);
  std::fill_n(shifts.begin(), series.dimensions, 0);
  for (Index i = series.dimensions; chained && i < std::ssize(shifts); ++i)
    shifts[i] += shifts[i - series.dimensions];
  task.set("shifts", shifts);
}

}  // namespace

void find_drift(Task& task) {
  with_precision(task, [&]<class T>(T) { measure_drift<T>(task); });
}

}  // namespace lockstep::gpu
