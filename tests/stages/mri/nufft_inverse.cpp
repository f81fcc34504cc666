#include "tests/stages/mri/trajectory.hpp"

namespace lockstep::test {
namespace {

void samples_give_their_images(Backend& backend) {
  const NufftCase one{{9, 12}, {{"t", 2}}, 2, 1500};
  const Array truth = complex_noise(one.image_axes(), 4);
  const Array images =
      run_stage(backend, "nufft_inverse", one.gridded(backend, truth), {{"iterations", Index{20}}})
          .outputs[0];
  EXPECT_LT(relative_error(complex_values(images), complex_values(truth)), 1e-4);
}

const Registration nufft_inverse_suite(drawn("nufft_inverse", samples_give_their_images));

}  // namespace
}  // namespace lockstep::test
