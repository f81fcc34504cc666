#include "gpu/stages/deconvolution/richardson_lucy.hpp"

#include "gpu/operators/line_convolution.hpp"
#include "gpu/stages/catalog.hpp"
#include "gpu/stages/deconvolution/psf.hpp"

namespace lockstep::gpu {
namespace {

bool is_accelerated(const Task& task) {
  return task.parameters().choice("acceleration") == "biggs";
}

template <class T>
RichardsonLucy<T> passes_of(Task& task, const deconvolution::BlurLayout& layout,
                            const Complex<T>* transfer) {
  return {layout.image,
          layout.grid,
          task.input<T>(),
          static_cast<T>(task.parameters().real("background")),
          {deconvolution::least_weight, deconvolution::least_blurred, deconvolution::least_gradient,
           deconvolution::least_extrapolated},
          {transfer, layout.psfs, layout.volumes_per_psf}};
}

template <class T>
void start_estimate(Task& task) {
  const auto layout = deconvolution::layout_of(task.specs(), task.parameters());
  task.clear_outputs();
  Complex<T>* transfer = as_complex(task.result<T>("transfer"));
  find_transfer_functions(task, layout, fetch_psfs(task, layout), transfer);
  const RichardsonLucy<T> passes = passes_of(task, layout, transfer);
  T* weights = task.result<T>("weight");
  const Volumes volume = layout.grid.times(1);
  const DeviceBuffer<T> weight(volume.size());
  for (Index channel = 0; channel < layout.psfs; ++channel) {
    passes.mark_image(weight.data());
    operators::convolution<T>(task.plans(), volume,
                              {transfer + channel * volume.half_spectrum().size()})
        .adjoint(weight.data(), weight.data());
    copy_on_device(weights + channel * volume.size(), weight.data(),
                   volume.size() * Index{sizeof(T)});
  }
  passes.start_flat(task.result<T>("level"), task.result<T>("estimate"));
  if (is_accelerated(task))
    copy_on_device(task.result<T>("ahead"), task.result<T>("estimate"),
                   task.output_spec("ahead").bytes());
}

template <class T>
void improve_estimate(Task& task) {
  const RichardsonLucy<T> passes =
      passes_of(task, deconvolution::layout_of(task.specs(), task.parameters()),
                as_complex(task.parts<T>("transfer")));
  const T* from = task.input<T>(is_accelerated(task) ? "ahead" : "estimate");
  const T* levels = task.input<T>("level");
  const T* weight = task.input<T>("weight");
  T* work = task.result<T>("estimate");
  const double tv = task.parameters().real("tv");
  const bool by_lines = std::is_same_v<T, float> && LineConvolution::takes(passes.grid);
  const bool corrects_later = is_accelerated(task) && tv == 0;
  const bool corrects_at_once = by_lines && !is_accelerated(task) && tv == 0;
  const DeviceBuffer<Totals> misfit = [&] {
    if constexpr (std::is_same_v<T, float>) {
      if (by_lines)
        return correction_by_lines(passes, from, levels, corrects_at_once ? weight : nullptr, work);
    }
    const LinearOperator<T> blur =
        operators::convolution(task.plans(), passes.grid, passes.transfer);
    blur.forward(from, work);
    DeviceBuffer<Totals> sums = passes.divide(work, levels);
    blur.adjoint(work, work);
    return sums;
  }();
  if (!corrects_later && !corrects_at_once) passes.correct(work, from, weight, levels, tv);
  if (is_accelerated(task)) {
    passes.extrapolate(work, task.input<T>("estimate"),
                       passes.measure_change(work, from, corrects_later ? weight : nullptr,
                                             task.input<T>("change"), task.result<T>("change")),
                       task.result<T>("ahead"));
  } else {
    for (const char* unused : {"ahead", "change"}) clear(task.result<T>(unused), sizeof(T));
  }
  task.set_residual(misfit);
}

}  // namespace

void richardson_lucy_start(Task& task) {
  with_precision(task, [&]<class T>(T) { start_estimate<T>(task); });
}

void richardson_lucy_step(Task& task) {
  with_precision(task, [&]<class T>(T) { improve_estimate<T>(task); });
}

void richardson_lucy_finish(Task& task) {
  write_cropped(task, deconvolution::layout_of(task.specs(), task.parameters()),
                task.input_as("estimate", task.call().outputs[0].dtype));
}

}  // namespace lockstep::gpu
