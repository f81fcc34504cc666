#include "cpu_reference/stages/mri/stages.hpp"

#include <cstring>

#include "core/backend/host_inspection.hpp"
#include "cpu_reference/fourier.hpp"
#include "cpu_reference/places.hpp"

namespace lockstep::cpu {

template <class T>
Vector<std::complex<T>> centred(const Vector<std::complex<T>>& values, const Volumes& shape,
                                bool inverse, const Monitor& monitor) {
  const auto shifted = [&](const Place& at) {
    const auto turn = [](Index i, Index n) { return i + n / 2 < n ? i + n / 2 : i + n / 2 - n; };
    return offset_of(shape, {at.volume, turn(at.z, shape.depth), turn(at.y, shape.height),
                             turn(at.x, shape.width)});
  };
  Vector<std::complex<T>> work(values.size());
  each_place(shape, {}, [&](Index i, const Place& at) { work[i] = values[shifted(at)]; });
  Fourier<T>::transform(work, shape, inverse, monitor);
  const T divisor = std::sqrt(static_cast<T>(shape.voxels()));
  Vector<std::complex<T>> result(values.size());
  each_place(shape, {}, [&](Index i, const Place& at) { result[shifted(at)] = work[i] / divisor; });
  return result;
}

namespace {

void arrange_kspace(HostTask& task) {
  task.monitor.check();
  copy_elements(
      transpose(task.input(), mri::arranged_order(task.input().spec(), task.parameters())),
      task.outputs[0]);
}

void centred_fft(HostTask& task) {
  with_precision(task, [&]<class T>(T) {
    store(task, "output",
          centred(load<std::complex<T>>(task, "input"),
                  mri::space_of(task.input().spec(), task.parameters()),
                  task.parameters().choice("direction") == "inverse", task.monitor));
  });
}

void root_sum_squares(HostTask& task) {
  const mri::Layout layout = mri::layout_of(task.input().spec());
  const Index voxels = layout.images.voxels();
  task.monitor.check();
  with_precision(task, [&]<class T>(T) {
    const auto images = load<std::complex<T>>(task, "input");
    store(task, "output", tabulate(layout.images.size(), [&](Index i) {
            Wide<T> sum = 0;
            for (Index coil = 0; coil < layout.coils; ++coil)
              sum += squared(images[(i / voxels * layout.coils + coil) * voxels + i % voxels]);
            return std::sqrt(sum);
          }));
  });
}

void undersample(HostTask& task) {
  const ArraySpec& spec = task.outputs[0].spec();
  const std::vector<std::uint8_t> kept = mri::kept_lines(spec, task.parameters());
  copy_elements(convert(task.input(), spec.dtype), task.outputs[0]);
  const Index lines = spec.extent(-2);
  const Index rows = spec.size() / spec.extent(-1);
  const Index rows_per_frame = rows / (std::ssize(kept) / lines);
  const Index bytes = spec.bytes() / rows;
  parallel_for(rows, task.monitor, [&](Index row) {
    if (kept[row / rows_per_frame * lines + row % lines] == 0)
      std::memset(&task.outputs[0].memory().bytes()[row * bytes], 0, bytes);
  });
}

}  // namespace

std::vector<Implementation> mri_stages() {
  std::vector<Implementation> all{{"arrange_kspace", arrange_kspace},
                                  {"centred_fft", centred_fft},
                                  {"root_sum_squares", root_sum_squares},
                                  {"undersample", undersample},
                                  {"coil_maps", coil_maps},
                                  {"combine_maps", combine_maps}};
  for (const std::string kind : {"sense", "compressed_sensing", "low_rank_sparse"}) {
    for (const char* phase : {".start", ".step", ".finish"})
      all.push_back({kind + phase, reconstruct});
  }
  return all;
}

template Fourier<float>::Spectrum centred(const Fourier<float>::Spectrum&, const Volumes&, bool,
                                          const Monitor&);
template Fourier<double>::Spectrum centred(const Fourier<double>::Spectrum&, const Volumes&, bool,
                                           const Monitor&);
template Fourier<long double>::Spectrum centred(const Fourier<long double>::Spectrum&,
                                                const Volumes&, bool, const Monitor&);

}  // namespace lockstep::cpu
