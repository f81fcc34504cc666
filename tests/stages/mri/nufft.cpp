#include "tests/stages/mri/trajectory.hpp"

namespace lockstep::test {
namespace {

void samples_are_the_sums(Backend& backend) {
  for (const NufftCase& one : nufft_cases()) {
    const Array images = complex_noise(one.image_axes(), 1);
    const Array samples =
        run_stage(backend, "nufft", {{"input", images}, {"trajectory", one.trajectory()}})
            .outputs[0];
    ComplexValues sums(samples.size());
    one.each_term([&, x = complex_values(images)](auto wave, Index pixel, Index sample, Index) {
      sums[sample] += wave * x[pixel];
    });
    EXPECT_LT(relative_error(complex_values(samples), sums), 1e-5) << describe(images.spec());
  }
}

void other_units_are_refused(Backend& backend) {
  for (const double k : {3.14, nan}) {
    const Arrays inputs{{"input", complex_noise(unnamed_axes({4, 4}), 1)},
                        {"trajectory", array_of({2, 2}, {0, 0.5, k, 0})}};
    EXPECT_THAT([&] { run_stage(backend, "nufft", inputs); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("1 coordinate beyond 1")));
  }
}

const Registration nufft_suite({"nufft",
                                [] { return drawn_cases("nufft"); },
                                {{"the direct sums", samples_are_the_sums},
                                 {"radians", other_units_are_refused}}});

}  // namespace
}  // namespace lockstep::test
