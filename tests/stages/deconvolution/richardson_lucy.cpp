#include "tests/stages/deconvolution/points.hpp"

namespace lockstep::test {
namespace {

void lucy_finds_points(Backend& backend) {
  for (const char* border : {"periodic", "padded"}) {
    for (const char* acceleration : {"none", "biggs"}) {
      const ParameterValues parameters{
          {"iterations", Index{60}}, {"border", border}, {"acceleration", acceleration}};
      EXPECT_THAT(
          values_of(run_stage(backend, "richardson_lucy", blurred_points(), parameters).outputs[0]),
          near(points, 0.05))
          << border << acceleration;
    }
  }
}

const Registration richardson_lucy_suite(drawn("richardson_lucy", lucy_finds_points));

}  // namespace
}  // namespace lockstep::test
