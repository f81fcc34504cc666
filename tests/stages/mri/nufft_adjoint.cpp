#include "tests/stages/mri/trajectory.hpp"

namespace lockstep::test {
namespace {

void images_are_the_sums(Backend& backend) {
  for (const NufftCase& one : nufft_cases()) {
    const Array samples =
        complex_noise(one.with({{"coil", one.coils}, {"readout", one.samples}}), 2);
    const Array weights =
        random_array({DType::float32, one.with({{"readout", one.samples}}), {}}, 3);
    const Array images =
        run_stage(backend, "nufft_adjoint",
                  {{"input", samples}, {"trajectory", one.trajectory()}, {"weights", weights}},
                  one.size())
            .outputs[0];
    EXPECT_EQ(images.spec().axes, one.image_axes());
    ComplexValues sums(images.size());
    one.each_term([&, y = complex_values(samples), w = values_of(weights)](
                      auto wave, Index pixel, Index sample, Index point) {
      sums[pixel] += std::conj(wave) * w[point] * y[sample];
    });
    EXPECT_LT(relative_error(complex_values(images), sums), 1e-5) << describe(images.spec());
  }
}

const Registration nufft_adjoint_suite(drawn("nufft_adjoint", images_are_the_sums));

}  // namespace
}  // namespace lockstep::test
