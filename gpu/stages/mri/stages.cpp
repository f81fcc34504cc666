#include "gpu/stages/mri/stages.hpp"

#include "core/stages/mri/stages.hpp"
#include "gpu/stages/primitives/stages.hpp"

namespace lockstep::gpu {
namespace {

void arrange_kspace(Task& task) {
  transpose_input(task, mri::arranged_order(task.spec(), task.parameters()));
}

void centred_fft(Task& task) {
  const Scanner plain{mri::space_of(task.spec(), task.parameters())};
  const DeviceBuffer<Sample> work(plain.images.size());
  plain.spread(samples_of(task), work.data());
  task.plans().transform(DType::float32, plain.images, work.data(), work.data(),
                         task.parameters().choice("direction") == "inverse");
  plain.sample(work.data(), as_complex(task.output<float>()));
}

void combine_coils(Task& task) {
  const mri::Layout layout = mri::layout_of(task.spec());
  root_sum_squares(samples_of(task), layout.images.count, layout.coils, layout.images.voxels(),
                   task.output<float>());
}

void undersample(Task& task) {
  const ArraySpec& spec = task.spec();
  const std::vector<std::uint8_t> kept = mri::kept_lines(spec, task.parameters());
  const Volumes rows{std::ssize(kept) / spec.extent(-2),
                     spec.size() / spec.extent(-1) / std::ssize(kept), spec.extent(-2),
                     2 * spec.extent(-1)};
  with_precision(task, [&]<class T>(T) {
    keep_lines(task.parts<T>("input", true), task.output<T>(), rows, DeviceBuffer(kept).data());
  });
}

}  // namespace

std::vector<Implementation> mri_stages() {
  std::vector<Implementation> all = mri_solvers();
  all.insert(all.end(), {{"arrange_kspace", arrange_kspace},
                         {"centred_fft", centred_fft},
                         {"root_sum_squares", combine_coils},
                         {"undersample", undersample},
                         {"coil_maps", coil_maps},
                         {"combine_maps", combine_maps}});
  return all;
}

}  // namespace lockstep::gpu
