#include "tests/stages/ct/iterative.hpp"

namespace lockstep::test {
namespace {

void recovers_a_fan(Backend& backend) { recovers(backend, "sirt", 45, 100, 0.025); }

/// From a narrow range of angles, many rays miss a small volume, and an axis off the middle leaves
/// many voxels unseen.
void the_fourier_pair_converges_beside_edges(Backend& backend) {
  const Arrays inputs{{"input", random_array(scan_spec(even_angles(24, 1), 1, 96), 3)}};
  for (ParameterValues parameters :
       {ParameterValues{{"size", Index{61}}}, ParameterValues{{"center", 20.3}}}) {
    parameters.insert({{"projector", "fourier"}, {"iterations", Index{12}}, {"relaxation", 1.5}});
    const Array residuals = run_stage(backend, "sirt", inputs, parameters).outputs[1];
    EXPECT_LT(residuals.at(11), residuals.at(1));
  }
}

void large_parallel_scans_get_the_fourier_pair(Backend& backend) {
  for (const Index views : {255, 256}) {
    const Array scan = random_array(scan_spec(even_angles(views), 1, 256), 3);
    const auto by = [&](const char* projector) {
      return apply_stage(backend, "sirt", scan,
                         {{"iterations", Index{1}},
                          {"size", Index{128}},
                          {"margin", "none"},
                          {"projector", projector}});
    };
    EXPECT_TRUE(same_bits(by("automatic"), by(views < 256 ? "joseph" : "fourier")));
  }
}

const Registration sirt_suite({"sirt",
                               [] { return drawn_cases("sirt"); },
                               {{"a fan", recovers_a_fan},
                                {"edges", the_fourier_pair_converges_beside_edges},
                                {"the automatic projector",
                                 large_parallel_scans_get_the_fourier_pair}}});

}  // namespace
}  // namespace lockstep::test
