#include "tests/stages/mri/trajectory.hpp"

namespace lockstep::test {
namespace {

/// The kernel's inverse DFT is the point spread, which a few offsets show.
void kernel_is_the_point_spread(Backend& backend) {
  for (const NufftCase& one : {NufftCase{{16, 7}, {}, 1, 300}, NufftCase{{3, 5, 4}, {}, 1, 100}}) {
    const Array points = one.trajectory();
    const Array weights = random_array(image_spec({one.samples}), 3);
    const Array kernel =
        run_stage(backend, "toeplitz_kernel", {{"input", points}, {"weights", weights}}, one.size())
            .outputs[0];
    const std::vector<double> gains = values_of(kernel);
    const Index dimensions = std::ssize(one.image);
    for (const Shape& offset : {Shape{0, 0, 0}, {3, -4, 2}, {-3, 1, -2}, {0, -2, 1}}) {
      std::complex<double> found;
      for (Index i = 0; i < kernel.size(); ++i) {
        const Shape at = kernel.spec().position(i);
        double turns = 0;
        for (int k = 0; k < dimensions; ++k)
          turns += static_cast<double>(at.end()[-1 - k] * offset[k]) /
                   static_cast<double>(kernel.spec().extent(-1 - k));
        found += gains[i] * std::polar(1.0, 2 * std::numbers::pi * turns);
      }
      std::complex<double> sum;
      for (Index i = 0; i < one.samples; ++i) {
        double turns = 0;
        for (int k = 0; k < dimensions; ++k)
          turns += points.at(i * dimensions + k) * static_cast<double>(offset[k]);
        sum += std::polar(weights.at(i), 2 * std::numbers::pi * turns);
      }
      EXPECT_LT(std::abs(found / static_cast<double>(kernel.size()) - sum), 1e-3);
    }
  }
}

/// With exact data and no penalty, every solver that takes the kernel finds the image.
void solvers_find_the_image(Backend& backend) {
  for (const NufftCase& one :
       {NufftCase{{9, 12}, {{"t", 2}}, 1, 1500}, NufftCase{{3, 5, 4}, {}, 1, 900}}) {
    const Array truth = complex_noise(one.image_axes(), 4);
    const Arrays inputs = one.gridded(backend, truth);
    const auto error = [&](const char* kind, ParameterValues parameters) {
      parameters.insert({{"weight", 0.0}, {"stop_at", 1e-5}, {"iterations", Index{40}}});
      return relative_error(complex_values(run_stage(backend, kind, inputs, parameters).outputs[0]),
                            complex_values(truth));
    };
    EXPECT_LT(error("sense", {}), 1e-4);
    EXPECT_LT(error("compressed_sensing", {}), 1e-3);
    EXPECT_LT(error("low_rank_sparse", {{"sparse_weight", 0.0}, {"wavelet_weight", 0.0}}), 1e-3);
  }
}

const Registration toeplitz_kernel_suite({"toeplitz_kernel",
                                          [] { return drawn_cases("toeplitz_kernel"); },
                                          {{"the direct sums", kernel_is_the_point_spread},
                                           {"an exact scan", solvers_find_the_image}}});

}  // namespace
}  // namespace lockstep::test
