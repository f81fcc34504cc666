#include <cstdio>

#include <fmt/format.h>

#include "core/array/make.hpp"
#include "core/base/random.hpp"
#include "core/stages/linalg/definitions.hpp"
#include "tests/bench/timing.hpp"

namespace lockstep::test {
namespace {

class Table {
 public:
  explicit Table(Backend& backend) : backend_(backend) {}

  Handle random(const ArraySpec& spec, double high = 1) {
    return backend_.put(random_array(spec, ++seed_, 0, high));
  }

  /// A label's first word is the stage's kind.
  Handle row(const std::string& label, const Handles& inputs,
             const ParameterValues& parameters = {}) {
    const Timing timing = time_stage(backend_, split(label, ' ').front(), inputs, parameters);
    print(label, timing.seconds);
    return timing.output;
  }

  /// What ten further iterations add, over ten.
  void iteration(const std::string& label, const Handles& inputs, ParameterValues parameters = {}) {
    const auto seconds = [&](Index iterations) {
      parameters["iterations"] = iterations;
      parameters["stop_at"] = 0.0;
      return time_stage(backend_, split(label, ' ').front(), inputs, parameters).seconds;
    };
    print(label + " iteration", (seconds(12) - seconds(2)) / 10);
  }

 private:
  static void print(const std::string& label, double seconds) {
    fmt::print("  {:<44}{:>10.3f} ms\n", label, 1e3 * seconds);
    std::fflush(stdout);
  }

  Backend& backend_;
  std::uint64_t seed_ = 0;
};

void common_filters(Table& table, const Handles& images) {
  table.row("median 3x3", images);
  table.row("median 5x5", images, {{"size", Index{5}}});
  table.row("gaussian sigma 2", images, {{"sigma", 2.0}});
  table.row("unsharp sigma 2", images, {{"sigma", 2.0}});
  table.row("gradient_magnitude", images);
  table.row("bilateral sigma 2", images);
  table.row("morphology open 5x5", images, {{"size", Index{5}}});
  table.row("morphology erode disc 11", images,
            {{"op", "erode"}, {"size", Index{11}}, {"shape", "ball"}});
  table.row("top_hat 51x51", images);
}

void images(Table& table) {
  const Handle stack = table.random(image_spec({64, 2048, 2048}));
  const Handles in{{"input", stack}};
  const ParameterValues volume{{"dimensions", Index{3}}};
  common_filters(table, in);
  table.row("median 3x3x3", in, volume);
  table.row("gaussian 3-D sigma 1", in, volume);
  table.row("bandpass", in);
  table.row("nonlocal_means", in);
  table.row("estimate_noise", in);
  table.iteration("tv_denoise", in);
  table.row("crop", in, {{"select", "y=100:1900,x=100:1900"}});
  table.row("pad", in);
  table.row("flip", in);
  table.row("bin", in);
  table.row("resize to 75%", in, {{"percent", Index{75}}});
  table.row("affine", in, {{"degrees", 10.0}});
  table.row("undo_drift", {{"input", stack}, {"shifts", table.row("find_drift", in)}});
  table.row("cast to uint16", in, {{"type", "uint16"}});
  table.row("rescale", in);
  table.row("equalize", in);
  table.row("otsu", in);
  table.row("metrics", {{"input", stack}, {"truth", stack}});
  const Handle labels =
      table.row("label", {{"input", table.row("threshold", in, {{"level", 0.9}})}});
  table.row("regions", {{"input", stack}, {"labels", labels}}, {{"count", 2e7}});
}

void deconvolution(Table& table) {
  const Handles in{{"input", table.random(image_spec({128, 512, 512}))},
                   {"psf", table.random(image_spec({31, 31, 31}))}};
  table.iteration("richardson_lucy", in);
  table.iteration("richardson_lucy periodic", in, {{"border", "periodic"}});
  table.row("wiener periodic", in, {{"border", "periodic"}});
}

void matrices(Table& table, Backend& backend) {
  const Handles tall{{"input", table.random(image_spec({65536, 256}))}};
  table.row("svt 65536x256", tall, {{"threshold", 0.001}});
  table.row("svt 65536x256 float64",
            {{"input", table.random(image_spec({65536, 256}, DType::float64))}},
            {{"threshold", 0.001}});
  table.row("svd 65536x256", tall);
  table.iteration("robust_pca 65536x256", tall);
  const Handle square = table.random(image_spec({8192, 8192}));
  table.row("randomized_svd 8192x8192", {{"input", square}});
  table.iteration("complete_matrix 1000x1000", {{"input", table.random(image_spec({1000, 1000}))}},
                  {{"rank", Index{20}}});
  const Handles dense{{"input", square}, {"rhs", table.random(image_spec({8192}))}};
  for (const char* kind : {"cgls dense", "mlem dense", "kaczmarz dense"})
    table.iteration(kind, dense);

  constexpr Index side = 1'000'000;
  SparseMatrix matrix{.spec = image_spec({side, side}),
                      .values = random_array(image_spec({32 * side}), 1)};
  for (Index i = 0; i < matrix.values.size(); ++i) {
    matrix.rows.push_back(i / 32);
    matrix.columns.push_back(static_cast<Index>(Random(1).bits(i) % side));
  }
  Handles sparse{{"rhs", table.random(image_spec({side}))}};
  for (const auto& [port, array] : linalg::sparse_parts(matrix)) sparse[port] = backend.put(array);
  table.iteration("cgls sparse", sparse);
}

void mri(Table& table) {
  ArraySpec spec{DType::complex64, {{"t", 32}, {"coil", 16}, {"y", 256}, {"x", 256}}, {}};
  const Handles in{{"input", table.random(spec)}};
  for (const char* kind : {"complex_part", "centred_fft", "root_sum_squares", "coil_maps"})
    table.row(kind, in);
  spec.axes.erase(spec.axes.begin());
  const Handles scan{{"input", table.row("undersample", in)}, {"maps", table.random(spec)}};
  for (const char* kind : {"sense", "compressed_sensing", "low_rank_sparse"})
    table.iteration(kind, scan);
}

}  // namespace

void bench_processing_on_gpu(Backend& backend) {
  Table table(backend);
  images(table);
  deconvolution(table);
  matrices(table, backend);
  mri(table);
}

void bench_processing_on_cpu(Backend& backend) {
  Table table(backend);
  common_filters(table, {{"input", table.random(image_spec({4, 2048, 2048}))}});
}

}  // namespace lockstep::test
