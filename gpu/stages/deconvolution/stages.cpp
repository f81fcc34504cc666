#include "gpu/stages/deconvolution/stages.hpp"

#include <algorithm>
#include <cmath>

#include "core/stages/deconvolution/stages.hpp"
#include "gpu/stages/deconvolution/kernels.hpp"

namespace lockstep::gpu {
namespace {

using deconvolution::Layout;

std::array<Index, 3> position_in(const Volumes& shape, Index i) {
  return {i / (shape.height * shape.width), i / shape.width % shape.height, i % shape.width};
}

/// Not negative, and summing to 1.
std::vector<double> psf_of(Task& task, const Layout& layout, Index channel) {
  const Volumes& shape = layout.psf;
  std::vector<double> psf =
      task.has("psf") ? fetch(task.input<double>("psf") + channel * shape.size(), shape.size())
                      : std::vector<double>();
  if (!std::ranges::all_of(psf, [](double value) { return std::isfinite(value); }))
    deconvolution::refuse_psf();
  if (!psf.empty()) deconvolution::clean_psf(psf, shape, task.parameters());
  const std::array middle{shape.depth / 2, shape.height / 2, shape.width / 2};
  for (Index i = std::ssize(psf); i < shape.size(); ++i) {
    double squares = 0;
    for (int axis = 0; axis < 3; ++axis)
      squares += power(static_cast<double>(position_in(shape, i)[axis] - middle[axis]) /
                       layout.sigma[axis]);
    psf.push_back(std::exp(-squares / 2));
  }
  long double total = 0;
  for (double& value : psf) total += value = std::max(value, 0.0);
  if (total == 0) deconvolution::refuse_psf();
  for (double& value : psf) value /= static_cast<double>(total);
  return psf;
}

std::array<Index, 3> centre_of(const std::vector<double>& psf, const Volumes& shape) {
  const double peak = std::ranges::max(psf);
  std::array<double, 3> moments{};
  double mass = 0;
  for (Index i = 0; i < shape.size(); ++i) {
    if (psf[i] < deconvolution::peak_level * peak) continue;
    mass += psf[i];
    for (int axis = 0; axis < 3; ++axis)
      moments[axis] += psf[i] * static_cast<double>(position_in(shape, i)[axis]);
  }
  std::array<Index, 3> centre{};
  // An even, symmetric PSF has its centroid on a half, which rounding must not tip.
  for (int axis = 0; axis < 3; ++axis) centre[axis] = std::llround(moments[axis] / mass + 0.001);
  return centre;
}

template <class T>
class Deconvolution {
 public:
  explicit Deconvolution(Task& task)
      : task_(task),
        layout_(deconvolution::layout_of(task.specs(), task.parameters())),
        kernels_{layout_.image,
                 layout_.grid,
                 task.input<T>(),
                 static_cast<T>(task.parameters().real("background")),
                 {deconvolution::least_weight, deconvolution::least_blurred,
                  deconvolution::least_gradient, deconvolution::least_ahead},
                 layout_.psfs,
                 layout_.volumes_per_psf} {}

  void run() {
    const std::string& kind = task_.call().kind;
    if (kind == "wiener") return wiener();
    if (kind.ends_with(".start")) return start();
    if (kind.ends_with(".step")) return step();
    kernels_.cut_from_grid(task_.input<T>("estimate"), task_.output<T>());
  }

 private:
  [[nodiscard]] bool accelerated() const {
    return task_.parameters().choice("acceleration") == "biggs";
  }

  void find_transfer(Complex<T>* transfer) {
    const DeviceBuffer<T> wrapped(layout_.psfs * layout_.grid.voxels());
    Index pedestal = 0;
    for (Index channel = 0; channel < layout_.psfs; ++channel) {
      const std::vector<double> psf = psf_of(task_, layout_, channel);
      const auto [least, peak] = std::ranges::minmax(psf);
      pedestal += deconvolution::pedestal_count(std::ssize(psf), least / peak);
      kernels_.place_psf(DeviceBuffer(psf).data(), layout_.psf, centre_of(psf, layout_.psf),
                         wrapped.data() + channel * layout_.grid.voxels());
    }
    task_.count("pedestal", pedestal);
    task_.plans().to_half_spectrum(dtype_of<T>(), layout_.grid.times(layout_.psfs), wrapped.data(),
                                   transfer);
  }

  void convolve(const T* in, T* out, Index count, const Complex<T>* transfer, bool flipped) {
    const Volumes shape = layout_.grid.times(count);
    const DeviceBuffer<Complex<T>> spectra(shape.half_spectrum().size());
    task_.plans().to_half_spectrum(dtype_of<T>(), shape, in, spectra.data());
    kernels_.filter(spectra.data(), count, transfer, flipped);
    task_.plans().from_half_spectrum(dtype_of<T>(), shape, spectra.data(), out);
  }

  void wiener() {
    const DeviceBuffer<Complex<T>> filter(layout_.psfs * layout_.grid.half_spectrum().voxels());
    find_transfer(filter.data());
    kernels_.make_wiener(filter.data(), task_.parameters().real("balance"));
    if (layout_.grid.size() == layout_.image.size() && kernels_.background == 0)
      return convolve(kernels_.input, task_.output<T>(), layout_.grid.count, filter.data(), true);
    const DeviceBuffer<T> work(layout_.grid.size());
    kernels_.reflect_onto_grid(work.data());
    convolve(work.data(), work.data(), layout_.grid.count, filter.data(), true);
    kernels_.cut_from_grid(work.data(), task_.output<T>());
  }

  void start() {
    task_.clear_outputs();
    Complex<T>* transfer = as_complex(task_.result<T>("transfer"));
    find_transfer(transfer);
    T* weights = task_.result<T>("weight");
    const Index voxels = layout_.grid.voxels();
    const DeviceBuffer<T> weight(voxels);
    for (Index channel = 0; channel < layout_.psfs; ++channel) {
      kernels_.mark_image(weight.data());
      convolve(weight.data(), weight.data(), 1,
               transfer + channel * layout_.grid.half_spectrum().voxels(), true);
      copy_on_device(weights + channel * voxels, weight.data(), voxels * Index{sizeof(T)});
    }
    kernels_.start_flat(task_.result<T>("level"), task_.result<T>("estimate"));
    if (accelerated())
      copy_on_device(task_.result<T>("ahead"), task_.result<T>("estimate"),
                     task_.output_spec("ahead").bytes());
  }

  void step() {
    const T* from = task_.input<T>(accelerated() ? "ahead" : "estimate");
    const T* levels = task_.input<T>("level");
    const Complex<T>* transfer = as_complex(task_.parts<T>("transfer"));
    T* work = task_.result<T>("estimate");
    convolve(from, work, layout_.grid.count, transfer, false);
    const DeviceBuffer<Totals> misfit = kernels_.divide(work, levels);
    convolve(work, work, layout_.grid.count, transfer, true);
    kernels_.correct(work, from, task_.input<T>("weight"), levels, task_.parameters().real("tv"));
    if (accelerated()) {
      T* change = task_.result<T>("change");
      Vectors<T>::weigh(change, layout_.grid.size(), 1, work, -1, from);
      kernels_.look_ahead(work, task_.input<T>("estimate"), change, task_.input<T>("change"),
                          task_.result<T>("ahead"));
    } else {
      for (const char* unused : {"ahead", "change"}) clear(task_.result<T>(unused), sizeof(T));
    }
    task_.set_residual(misfit);
  }

  Task& task_;
  Layout layout_;
  Deblurring<T> kernels_;
};

void deconvolve(Task& task) {
  with_precision(task, [&]<class T>(T) { Deconvolution<T>(task).run(); });
}

}  // namespace

std::vector<Implementation> deconvolution_stages() {
  return {{"wiener", deconvolve},
          {"richardson_lucy.start", deconvolve},
          {"richardson_lucy.step", deconvolve},
          {"richardson_lucy.finish", deconvolve}};
}

}  // namespace lockstep::gpu
