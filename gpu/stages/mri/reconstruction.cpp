#include "core/stages/mri/stages.hpp"
#include "gpu/stages/linalg/cgls.hpp"
#include "gpu/stages/linalg/dense.hpp"
#include "gpu/stages/mri/stages.hpp"
#include "gpu/stages/primitives/kernels.hpp"
#include "gpu/variation.hpp"

namespace lockstep::gpu {
namespace {

using Floats = Vectors<float>;

/// The scanner, as a linear operator on the parts of complex numbers.
class Encoding {
 public:
  explicit Encoding(Task& task)
      : layout(mri::layout_of(task.specs())),
        samples(task.parts<float>("input", true)),
        scanner{layout.images,
                layout.coils,
                task.has("maps") ? samples_of(task, "maps") : nullptr,
                as_complex(samples),
                layout.sets,
                layout.frames()},
        plans_(task.plans()),
        work_(layout.samples().size()) {}

  void apply(const float* image, float* values) const {
    scanner.spread(as_complex(image), work_.data());
    plans_.transform(DType::float32, layout.samples(), work_.data(), work_.data(), false);
    scanner.sample(work_.data(), as_complex(values));
  }

  void adjoint(const float* values, float* image) const {
    scanner.unsample(as_complex(values), work_.data());
    plans_.transform(DType::float32, layout.samples(), work_.data(), work_.data(), true);
    scanner.gather(work_.data(), as_complex(image));
  }

  /// A'(A image - b), which may be in the image's place.
  void gradient(const float* image, float* out) const {
    const Index count = 2 * layout.samples().size();
    const DeviceBuffer<float> misfit(count);
    apply(image, misfit.data());
    Floats::weigh(misfit.data(), count, 1, misfit.data(), -1, samples);
    adjoint(misfit.data(), out);
  }

  mri::Layout layout;
  const float* samples;
  Scanner scanner;

 private:
  FftPlans& plans_;
  DeviceBuffer<Sample> work_;
};

void start_sense(Task& task) {
  const Encoding encoding(task);
  start_cgls(task, encoding, encoding.samples, false);
}

void step_sense(Task& task) {
  const Encoding encoding(task);
  step_cgls<float>(task, encoding, task.parameters().real("weight") * encoding.scanner.gain());
}

void start_proximal(Task& task) {
  const Encoding encoding(task);
  const Index pixels = encoding.layout.unknowns().size();
  const DeviceBuffer<float> image(2 * pixels);
  encoding.adjoint(encoding.samples, image.data());
  task.clear_outputs();
  task.set("scale", {Floats::greatest_magnitude(image.data(), pixels, 2)});
  task.set("gain", {encoding.scanner.gain()});
}

void shrink_wavelets(Sample* image, const Volumes& shape, double amount, int level) {
  if (level == mri::wavelet_levels || amount == 0) return;
  const DeviceBuffer<Sample> bands(shape.size() << shape.dimensions);
  amount *= std::pow(0.5, 0.5 * shape.dimensions);
  analyse_wavelets(image, shape, 1 << level, amount, bands.data());
  shrink_wavelets(bands.data(), shape, amount, level + 1);
  synthesise_wavelets(bands.data(), shape, 1 << level, image);
}

void shrink_variation(Sample* image, const Volumes& shape, double amount) {
  const Variation<Sample> problem{shape, image, amount};
  const Index count = shape.dimensions * shape.size();
  const DeviceBuffer<Sample> fields(2 * count);
  clear(fields.data(), 2 * count * Index{sizeof(Sample)});
  for (Index k = 1; k <= mri::inner_iterations; ++k)
    problem.step(k, fields.data(), fields.data() + count, fields.data(), fields.data() + count);
  problem.smooth(fields.data(), image);
}

/// Writes where a part's next step starts from.
void look_ahead(Task& task, const char* name, const char* ahead) {
  const auto k = static_cast<double>(task.parameters().integer("iteration"));
  Floats::extend(task.result<float>(ahead), parts_in(task, name), task.result<float>(name),
                 (k - 1) / (k + 2), task.parts<float>(name));
}

void step_sparse(Task& task) {
  const Encoding encoding(task);
  const Index count = parts_in(task, "image");
  const double step = quotient(1.0, task.number("gain"));
  const double amount = task.parameters().real("weight") * task.number("scale") * step;
  const float* from = task.parts<float>("ahead");
  float* image = task.result<float>("image");
  encoding.gradient(from, image);
  Floats::weigh(image, count, 1, from, -step, image);
  if (task.parameters().choice("penalty") == "tv") {
    shrink_variation(as_complex(image), encoding.layout.unknowns(), amount);
  } else {
    shrink_wavelets(as_complex(image), encoding.layout.unknowns(), amount, 0);
  }
  look_ahead(task, "image", "ahead");
  task.set_residual(Floats::distance(task.parts<float>("image"), image, count));
}

void shrink_in_time(Task& task, float* series, const Volumes& shape, double amount) {
  const Index frames = shape.count;
  const Index voxels = shape.voxels();
  const DeviceBuffer<float> lines(2 * shape.size());
  reorder(series, lines.data(), sizeof(Sample), {{voxels, 1, frames}, {frames, voxels, 1}});
  task.plans().transform(DType::float32, {voxels, 1, 1, frames}, lines.data(), lines.data(), false);
  Floats::shrink(lines.data(), shape.size(), 2, amount * std::sqrt(static_cast<double>(frames)),
                 1 / static_cast<double>(frames));
  task.plans().transform(DType::float32, {voxels, 1, 1, frames}, lines.data(), lines.data(), true);
  reorder(lines.data(), series, sizeof(Sample), {{frames, 1, voxels}, {voxels, frames, 1}});
}

void step_dynamic(Task& task) {
  const Encoding encoding(task);
  const Volumes shape = encoding.layout.unknowns();
  const Index count = 2 * shape.size();
  const double step = quotient(0.5, task.number("gain"));
  const double unit = task.number("scale") * step;
  float* background = task.result<float>("background");
  float* change = task.result<float>("change");
  const DeviceBuffer<float> work(count);
  Floats::weigh(work.data(), count, 1, task.parts<float>("background_ahead"), 1,
                task.parts<float>("change_ahead"));
  encoding.gradient(work.data(), work.data());
  Floats::weigh(background, count, 1, task.parts<float>("background_ahead"), -step, work.data());
  Floats::weigh(change, count, 1, task.parts<float>("change_ahead"), -step, work.data());
  for (float* part : {background, change})
    shrink_wavelets(as_complex(part), shape, task.parameters().real("wavelet_weight") * unit, 0);

  const Volumes series{encoding.layout.frames(), 1, 1, encoding.layout.sets * shape.voxels()};
  for (Index first = 0; first < count; first += 2 * series.size()) {
    const Matrix frames{series.count, series.voxels(), 2};
    frames.fill_from(background + first, DType::complex64);
    const Svd svd(task, frames);
    svd.shrunk(
           task.parameters().real("weight") * unit * std::sqrt(static_cast<double>(shape.voxels())),
           std::ssize(svd.values()))
        .write_to(background + first, DType::complex64);
    shrink_in_time(task, change + first, series, task.parameters().real("sparse_weight") * unit);
  }

  look_ahead(task, "background", "background_ahead");
  look_ahead(task, "change", "change_ahead");
  const DeviceBuffer<float> before(count);
  Floats::weigh(before.data(), count, 1, task.parts<float>("background"), 1,
                task.parts<float>("change"));
  Floats::weigh(work.data(), count, 1, background, 1, change);
  task.set_residual(Floats::distance(before.data(), work.data(), count));
}

void finish_dynamic(Task& task) {
  Floats::weigh(task.output<float>(), parts_in(task, "output"), 1, task.parts<float>("background"),
                1, task.parts<float>("change"));
  task.pass_on("background", "low_rank");
  task.pass_on("change", "sparse");
}

}  // namespace

std::vector<Implementation> mri_solvers() {
  return {{"sense.start", start_sense},
          {"sense.step", step_sense},
          {"sense.finish", [](Task& task) { task.pass_on("solution", "output"); }},
          {"compressed_sensing.start", start_proximal},
          {"compressed_sensing.step", step_sparse},
          {"compressed_sensing.finish", [](Task& task) { task.pass_on("image", "output"); }},
          {"low_rank_sparse.start", start_proximal},
          {"low_rank_sparse.step", step_dynamic},
          {"low_rank_sparse.finish", finish_dynamic}};
}

}  // namespace lockstep::gpu
