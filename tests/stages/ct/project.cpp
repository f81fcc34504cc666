#include <algorithm>

#include "core/stages/phantoms/scans.hpp"
#include "tests/stages/ct/projector_cases.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> awkward_volumes() {
  std::vector<Case> cases = with_vectors();
  std::ranges::transform(cases, cases.begin(), reversed);
  cases.push_back({"no scan", {{"input", random_array(image_spec({2, 9, 14}), 1)}}, {}});
  return cases;
}

void projects_the_chords(Backend& backend) {
  for (const std::string beam : {"parallel", "fan", "cone"}) {
    ArraySpec scan = beam_spec(beam, {0, 45, 90, 17, 135, 200, 300}, beam == "cone" ? 12 : 1, 64);
    scan.attributes.set(attribute::center, 30.2);
    if (beam == "cone") scan.attributes.set(attribute::tilt, 3);
    const ArraySpec volume{
        .axes = {{"z", beam == "cone" ? 32 : 1, 0.2}, {"y", 52, 0.2}, {"x", 64, 0.2}}};
    const Array ours = run_stage(backend, "project",
                                 {{"input", ellipsoids_on(volume, beam != "cone", {0.3, -0.2, 0})},
                                  {"scan", Array(scan)}},
                                 {{"x", 0.3}, {"y", -0.2}})
                           .outputs[0];
    EXPECT_LT(error_of(ours, ct::project_ellipsoids(scan, ellipsoids)), 0.015) << beam;
  }
}

void projects_the_chords_onto_an_arc(Backend& backend) {
  for (const std::string beam : {"fan", "cone"}) {
    ArraySpec scan = wide_arc(beam, {0, 45, 90, 17, 135, 200, 300}, beam == "cone" ? 12 : 1, 64);
    scan.attributes.set(attribute::center, 30.2);
    const ArraySpec volume{
        .axes = {{"z", beam == "cone" ? 32 : 1, 0.2}, {"y", 52, 0.2}, {"x", 64, 0.2}}};
    const Arrays inputs{{"input", ellipsoids_on(volume, beam != "cone", {0.3, -0.2, 0})},
                        {"scan", Array(scan)}};
    const auto error_as = [&](const char* shape) {
      const ParameterValues placing{{"x", 0.3}, {"y", -0.2}, {"detector_shape", shape}};
      return error_of(run_stage(backend, "project", inputs, placing).outputs[0],
                      ct::project_ellipsoids(scan, ellipsoids));
    };
    EXPECT_LT(error_as("automatic"), 0.015) << beam;
    EXPECT_GT(error_as("flat"), 0.04) << beam;
  }
}

void refuses_an_impossible_arc(Backend& backend) {
  const Arrays inputs{{"input", random_array(image_spec({4, 6, 6}), 2)},
                      {"scan", Array(wide_arc("cone", {0, 90}, 4, 9))}};
  for (const auto& [name, value, cause] :
       {std::tuple<const char*, ParameterValue, const char*>{"tilt", 1.0, "cannot have a tilt"},
        {"beam", "parallel", "must be a fan or a cone"},
        {"pixel", 12.0, "85.94 degrees from the axis"},
        {"pixel_height", 16.0, "36.87 degrees from the source's plane"}}) {
    const ParameterValues given{{name, value}};
    EXPECT_THAT(refusal([&] { run_stage(backend, "project", inputs, given); }),
                testing::HasSubstr(cause));
  }
  Arrays helical = inputs;
  helical["vectors"] = helix(2, true);
  EXPECT_THAT(refusal([&] { run_stage(backend, "project", helical); }),
              testing::HasSubstr("vectors describe a flat detector"));
}

void the_fourier_pair_projects_the_chords(Backend& backend) {
  ArraySpec scan = beam_spec("parallel", {0, 45, 90, 17, 135, 200, 300}, 1, 64);
  scan.attributes.set(attribute::center, 30.2);
  const ArraySpec volume{.axes = {{"z", 1, 0.5}, {"y", 27, 0.5}, {"x", 34, 0.5}}};
  const Arrays inputs{{"input", ellipsoids_on(volume, true, {0.3, -0.2, 0})},
                      {"scan", Array(scan)}};
  const auto error_by = [&](const char* projector) {
    return error_of(
        run_stage(backend, "project", inputs, {{"x", 0.3}, {"y", -0.2}, {"projector", projector}})
            .outputs[0],
        ct::project_ellipsoids(scan, ellipsoids));
  };
  EXPECT_LT(error_by("joseph"), 0.04);
  EXPECT_LT(error_by("fourier"), 1.05 * error_by("joseph"));
  for (const auto& [name, value, lack] :
       {std::tuple<const char*, ParameterValue, const char*>{"voxel", 0.4, "as large as"},
        {"x", 17.0, "fall on the detector"},
        {"tilt", 1.0, "no tilt"}}) {
    const ParameterValues given{{name, value}, {"projector", "fourier"}};
    EXPECT_THAT(refusal([&] { run_stage(backend, "project", inputs, given); }),
                testing::HasSubstr(lack));
  }
}

void vectors_can_be_a_circle(Backend& backend) {
  const Array volume = random_array(image_spec({5, 8, 8}), 2);
  const ParameterValues detector{
      {"beam", "cone"}, {"rows", Index{6}}, {"columns", Index{9}}, {"voxel", 1.0}};
  ParameterValues circle = detector;
  circle.insert({{"views", Index{2}},
                 {"source_distance", 30.0},
                 {"detector_distance", 50.0},
                 {"pixel", 2.0}});
  const Array vectors = array_of(
      {2, 12}, {0, 30, 0, 0, -20, 0, 2, 0, 0, 0, 0, 2, 0, -30, 0, 0, 20, 0, -2, 0, 0, 0, 0, 2});
  EXPECT_LT(
      error_of(run_stage(backend, "project", {{"input", volume}, {"vectors", vectors}}, detector)
                   .outputs[0],
               apply_stage(backend, "project", volume, circle)),
      1e-6);
}

const Registration project_suite({"project",
                                  [] { return drawn_cases("project", awkward_volumes); },
                                  {{"chords", projects_the_chords},
                                   {"a curved detector", projects_the_chords_onto_an_arc},
                                   {"impossible arcs", refuses_an_impossible_arc},
                                   {"the Fourier pair", the_fourier_pair_projects_the_chords},
                                   {"vectors", vectors_can_be_a_circle}}});

}  // namespace
}  // namespace lockstep::test
