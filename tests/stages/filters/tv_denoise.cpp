#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

/// Each side of a step moves by the weight over its length.
void variation_of_a_step(Backend& backend) {
  EXPECT_THAT(applied(backend, "tv_denoise", array_of({1, 6}, {0, 0, 4, 4, 4, 4}),
                      {{"noise", 1.0}, {"stop_at", 0.0}}),
              near({0.5, 0.5, 3.75, 3.75, 3.75, 3.75}, 1e-3));
  // A long row is cut into other pieces than a long column is.
  const auto along = [&](const Shape& shape) {
    return applied(backend, "tv_denoise", random_array(image_spec(shape), 1),
                   {{"iterations", Index{10}}, {"stop_at", 0.0}});
  };
  EXPECT_THAT(along({1, 600}), near(along({600, 1}), 1e-5));
}

const Registration tv_denoise_suite(drawn("tv_denoise", variation_of_a_step));

}  // namespace
}  // namespace lockstep::test
