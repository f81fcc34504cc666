#include "tests/stages/mri/trajectory.hpp"

namespace lockstep::test {
namespace {

void frames_are_cut_from_shots(Backend& backend) {
  const Array samples =
      array_from({DType::complex64, {{"readout", 2}, {"shot", 2}, {"coil", 2}}, {}},
                 [](Index i) { return i % 2 == 0 ? static_cast<double>(i) / 2 : 0; });
  const Array trajectory({DType::float32, {{"t", 2}, {"shot", 1}, {"readout", 2}, {"k", 2}}, {}});
  const Array arranged =
      run_stage(backend, "arrange_samples", {{"input", samples}, {"trajectory", trajectory}},
                {{"shots_per_frame", Index{1}}})
          .outputs[0];
  EXPECT_EQ(describe(arranged.spec()), "complex64 (t 2, coil 2, shot 1, readout 2)");
  EXPECT_THAT(complex_values(arranged), ElementsAre(0., 4., 1., 5., 2., 6., 3., 7.));
}

const Registration arrange_samples_suite(drawn("arrange_samples", frames_are_cut_from_shots));

}  // namespace
}  // namespace lockstep::test
