#include <cmath>
#include <utility>

#include "core/base/random.hpp"
#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

Array object_scan(const std::vector<double>& degrees, Index rows, double center, double noise,
                  double radius = 45) {
  const Array clean = project_discs(scan_spec(degrees, rows, 151), center,
                                    {{3, -8, radius, 0.01}, {-15, 20, 12, 0.02}, {22, 5, 7, 0.03}});
  const Random random(6);
  return array_from(clean.spec(), [&](Index i) { return clean.at(i) + noise * random.normal(i); });
}

/// The scan with one view replaced by another, or by zeros if that is -1.
Array with_view(const Array& scan, Index view, Index instead) {
  const Index frame = scan.spec().stride(0);
  return array_from(scan.spec(), [&](Index i) {
    if (i / frame != view) return scan.at(i);
    return instead < 0 ? 0 : scan.at(instead * frame + i % frame);
  });
}

std::vector<Case> center_cases() {
  const Array scan = object_scan(even_angles(61), 1, 70.2, 0.01);
  return {{"half a turn", {{"input", object_scan(even_angles(97), 3, 80.3, 0.01)}}, {}},
          {"a whole turn",
           {{"input", object_scan(even_angles(101, 360), 2, 66.75, 0.01)}},
           {{"search", 0.9}}},
          {"more rows than are sampled",
           {{"input", object_scan(even_angles(31), 37, 75, 0.01)}},
           {{"smoothing", 0.6}}},
          {"no noise", {{"input", object_scan(even_angles(90, 360), 1, 72.5, 0)}}, {}},
          {"every profile",
           {{"input", object_scan(even_angles(60, 360), 32, 77.1, 0)}},
           {{"search", 0.1}}},
          {"a blank last view", {{"input", with_view(scan, 60, -1)}}, {}},
          {"a blank second view", {{"input", with_view(scan, 1, -1)}}, {}},
          {"two views", {{"input", object_scan({0, 180}, 1, 70.2, 0.01)}}, {}},
          {"out of range", {{"input", scan}}, {{"search", 0.02}}},
          {"tiny values",
           {{"input", array_from(scan.spec(), [&](Index i) { return 1e-12 * scan.at(i); })}},
           {}},
          {"NaN", {{"input", with_values(scan, {{5, nan}, {140, inf}})}}, {}},
          {"zeros", {{"input", Array(scan.spec())}}, {}},
          {"one column", uniform_scan(19, 1, 1), {}}};
}

void center_to_a_fraction_of_a_pixel(Backend& backend) {
  std::vector<double> inclusive = even_angles(180);
  inclusive.push_back(180);
  std::vector<double> backwards = even_angles(200, -180);
  for (double& angle : backwards) angle += 90;
  std::vector<double> golden(300);
  for (std::size_t i = 0; i < golden.size(); ++i)
    golden[i] = std::fmod(111.246 * static_cast<double>(i), 180);
  for (const auto& angles : {even_angles(180), inclusive, backwards, golden, even_angles(201, 360),
                             even_angles(220, 220)}) {
    for (const double center : {61.3, 75.0, 88.62}) {
      const HostResult result =
          run_stage(backend, "find_center", {{"input", object_scan(angles, 4, center, 0.005)}});
      EXPECT_NEAR(result.outputs[0].at(0), center, 0.1) << angles.size() << " views";
      EXPECT_EQ(result.counts, (Counts{{"at_edge", 0}, {"odd_views", 0}, {"weak", 0}}));
    }
  }
}

void center_of_an_object_wider_than_the_detector(Backend& backend) {
  EXPECT_NEAR(
      apply_stage(backend, "find_center", object_scan(even_angles(180), 4, 83.4, 0.005, 140)).at(0),
      83.4, 0.15);
}

void center_despite_bad_frames_and_pixels(Backend& backend) {
  const Array scan = object_scan(even_angles(180), 4, 81.3, 0.005);
  for (const auto& [view, instead] : {std::pair(179, -1), {179, 0}, {0, -1}, {1, -1}}) {
    const HostResult result =
        run_stage(backend, "find_center", {{"input", with_view(scan, view, instead)}});
    EXPECT_NEAR(result.outputs[0].at(0), 81.3, 0.15) << "view " << view;
    EXPECT_EQ(result.counts.at("odd_views"), 4);
  }
  const Array dead = array_from(
      scan.spec(), [&](Index i) { return i % 151 == 60 || i % 151 == 61 ? 13.8 : scan.at(i); });
  EXPECT_NEAR(apply_stage(backend, "find_center", dead).at(0), 81.3, 0.15);
}

void center_that_cannot_be_trusted(Backend& backend) {
  const Arrays off{{"input", object_scan(even_angles(90), 1, 60, 0)}};
  EXPECT_EQ(run_stage(backend, "find_center", off, {{"search", 0.05}}).counts.at("at_edge"), 1);
  EXPECT_EQ(run_stage(backend, "find_center", uniform_scan(90, 16, 151)).counts.at("weak"), 1);
}

const Registration find_center_suite({"find_center",
                                      center_cases,
                                      {{"sub-pixel", center_to_a_fraction_of_a_pixel},
                                       {"truncated", center_of_an_object_wider_than_the_detector},
                                       {"bad frames", center_despite_bad_frames_and_pixels},
                                       {"warnings", center_that_cannot_be_trusted}}});

}  // namespace
}  // namespace lockstep::test
