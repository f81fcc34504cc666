#include "core/array/kspace.hpp"
#include "core/stages/mri/definitions.hpp"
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

std::vector<Case> narrow_fields() {
  std::vector<Case> cases = drawn_cases("nufft_inverse");
  for (Case& one : cases) {
    const Array& images = one.inputs.at("input");
    ArraySpec spec = images.spec();
    spec.attributes.set(attribute::readout_field, mri::layout_of(spec).images.dimensions == 3
                                                      ? Numbers{0, 7, 9.5}
                                                      : Numbers{7, 9.5});
    one.inputs["input"] = Array(spec, images.memory());
    one.label += ", in a narrow field";
  }
  return cases;
}

const Registration nufft_inverse_suite(drawn("nufft_inverse", samples_give_their_images,
                                             narrow_fields));

}  // namespace
}  // namespace lockstep::test
