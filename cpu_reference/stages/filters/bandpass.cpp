#include <numbers>

#include "cpu_reference/fourier.hpp"
#include "cpu_reference/stages.hpp"
#include "cpu_reference/stages/images/volumes.hpp"
#include "cpu_reference/vectors.hpp"
#include "cpu_reference/voxels.hpp"

namespace lockstep::cpu {
namespace {

/// Multiplies the spectrum by the small Gaussian's, and by 1 less the large one's.
template <class T>
void keep_band(HostTask& task) {
  const Volumes shape = volumes_of(task);
  const Wide<T> small = task.parameters().real("small");
  const Wide<T> large = task.parameters().real("large");
  auto spectrum = Fourier<T>::half_spectrum(load<T>(task, "input"), shape, task.monitor.part(0, 2));
  each_voxel(shape.half_spectrum(), {}, [&](Index i, const VoxelIndex& at) {
    Wide<T> exponent = 0;
    for (const AxisView& axis : axes_at(shape, at))
      exponent -= 2 * squared(static_cast<Wide<T>>(std::numbers::pi_v<long double> *
                                                   frequency(axis.position, axis.length)));
    spectrum[i] *= static_cast<T>(-std::exp(exponent * small * small) *
                                  std::expm1(exponent * large * large) / shape.voxels());
  });
  store(task, "output",
        Fourier<T>::from_half_spectrum(std::move(spectrum), shape, task.monitor.part(1, 2)));
}

}  // namespace

void bandpass(HostTask& task) {
  with_precision(task, [&]<class T>(T) { keep_band<T>(task); });
}

}  // namespace lockstep::cpu
