#pragma once

#include <algorithm>
#include <span>

#include "core/stages/phantoms/scans.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {

inline void recovers(Backend& backend, const std::string& kind, Index views, Index iterations,
                     double error) {
  const ArraySpec scan = beam_spec("fan", even_angles(views, 360), 1, 60);
  const Arrays inputs{{"input", ct::project_ellipsoids(scan, ellipsoids)}};
  ParameterValues parameters{
      {"size", Index{28}}, {"voxel", 0.5}, {"iterations", iterations}, {"lower", 0.0}};
  const Array image = run_stage(backend, kind, inputs, parameters).outputs[0];
  const Array truth = ellipsoids_on(image.spec(), true);
  EXPECT_LT(smooth_error(image, truth), error);

  Arrays guided = inputs;
  guided["start"] = truth;
  guided["mask"] = array_from(image_spec({28, 28}), [](Index i) { return i < 28 ? 0 : 1; });
  parameters["iterations"] = Index{1};
  EXPECT_LT(smooth_error(run_stage(backend, kind, guided, parameters).outputs[0], truth), error);
  parameters["lower"] = 0.01;
  parameters["upper"] = 0.15;
  const std::vector<double> bounded =
      values_of(run_stage(backend, kind, guided, parameters).outputs[0]);
  EXPECT_EQ(std::ranges::count(bounded, 0), 28);
  EXPECT_NEAR(std::ranges::min(std::span(bounded).subspan(28)), 0.01, 1e-8);
  EXPECT_NEAR(std::ranges::max(bounded), 0.15, 1e-8);
}

}  // namespace lockstep::test
