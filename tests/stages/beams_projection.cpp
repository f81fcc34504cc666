#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "tests/stages/beams.hpp"

namespace lockstep::test {

Array eggs_on(const ArraySpec& volume, bool planar, Vec middle) {
  const double voxel = volume.axes[2].spacing;
  return array_from(volume, [&](Index i) {
    const Shape at = volume.position(i);
    double sum = 0;
    for (int part = 0; part < 27; ++part) {
      const auto place = [&](int axis, int third) {
        return voxel * (static_cast<double>(2 * at[axis] + 1 - volume.extent(axis)) / 2 +
                        (third % 3 - 1) / 3.0);
      };
      const Vec p =
          middle + Vec{place(2, part), place(1, part / 3), planar ? 0 : place(0, part / 9)};
      for (const ct::Ellipsoid& e : eggs)
        sum +=
            std::hypot((p.x - e.x) / e.a, (p.y - e.y) / e.b, (p.z - e.z) / e.c) < 1 ? e.mu / 27 : 0;
    }
    return sum;
  });
}

double error_of(const Array& ours, const Array& truth) {
  return judge(ours, truth, {}).relative_l2;
}

namespace {

/// A sharp edge between samples aliases, which says nothing of scale or position.
double smooth_error(const Array& ours, const Array& truth) {
  const auto blurred = [cpu = open_here("cpu64")](const Array& image) {
    return apply_stage(*cpu, "gaussian", image, {{"sigma", 1.5}});
  };
  return error_of(blurred(ours), blurred(truth));
}

Array through_fdk(Backend& backend, const ArraySpec& scan, const ParameterValues& filter,
                  const ParameterValues& placing) {
  return apply_stage(backend, "fdk_backproject",
                     apply_stage(backend, "fdk_filter", ct::project_ellipsoids(scan, eggs), filter),
                     placing);
}

void fans_give_the_attenuation(Backend& backend) {
  struct Sweep {
    std::vector<double> degrees;
    double center;
    const char* detector;
  };
  for (const auto& [degrees, center, detector] : {Sweep{even_angles(200, 360), 33.2, "centred"},
                                                  {even_angles(130, 215), 31.5, "centred"},
                                                  {even_angles(130, -215), 31.5, "centred"},
                                                  {even_angles(200, 360), 7.3, "offset"},
                                                  {even_angles(200, 360), 55.0, "offset"}}) {
    ArraySpec scan = beam_spec("fan", degrees, 1, 64);
    scan.attributes.set(attribute::center, center);
    const Array image = through_fdk(backend, scan, {{"detector", detector}}, {{"size", Index{40}}});
    EXPECT_LT(smooth_error(image, eggs_on(image.spec(), true)), 0.01)
        << degrees.back() << " " << center;
  }
}

void cones_give_the_attenuation(Backend& backend) {
  ArraySpec scan = beam_spec("cone", even_angles(120, 360), 30, 64);
  scan.attributes.set(attribute::center, 30.2);
  scan.axes[1].spacing = 0.4;
  scan.attributes.set(attribute::center_row, 12.4);
  for (const double tilt : {0, 4}) {
    scan.attributes.set(attribute::tilt, tilt);
    const Array volume = through_fdk(backend, scan, {},
                                     {{"size", Index{20}},
                                      {"slices", Index{10}},
                                      {"voxel", 0.3},
                                      {"x", 1.5},
                                      {"y", 0.5},
                                      {"z", 0.6}});
    EXPECT_LT(error_of(volume, eggs_on(volume.spec(), false, {1.5, 0.5, 0.6})), 0.04) << tilt;
  }
}

/// The definition, with no grid between.
void sums_the_spectra(Backend& backend) {
  constexpr double turn = 2 * std::numbers::pi;
  const Array scan = random_array(scan_spec({0, 45, 90, 101, 200, 333}, 1, 21), 5, -1, 1);
  // The CPU spreads the widest grid in several bands.
  for (const auto& [size, length] : {std::pair<Index, int>{20, 64}, {23, 64}, {65, 160}}) {
    std::vector<double> gains;
    for (int j = 1; j <= length / 2 - 4; ++j)
      gains.push_back(2 * std::pow(std::sin(turn * j / length / 2) / (turn * j / length / 2), 2));
    const Array image =
        apply_stage(backend, "fourier_backproject", scan, {{"center", 9.3}, {"size", size}});
    const Array truth = array_from(image.spec().as(DType::float64), [&](Index pixel) {
      const Shape at = image.spec().position(pixel);
      const double middle = static_cast<double>(size - 1) / 2;
      double sum = 0;
      for (Index i = 0; i < scan.size(); ++i) {
        const double angle = scan.spec().attributes[attribute::angles][i / 21];
        const double u = 9.3 + (static_cast<double>(at[2]) - middle) * std::cos(angle) -
                         (static_cast<double>(at[1]) - middle) * std::sin(angle) -
                         static_cast<double>(i % 21);
        double response = 1;
        for (int j = 1; j <= std::ssize(gains); ++j)
          response += gains[j - 1] * std::cos(turn * j * u / length);
        sum += scan.at(i) * response / length;
      }
      return sum;
    });
    EXPECT_LT(error_of(image, truth), 3e-6) << size;
  }
}

/// The source rises as it turns, and the detector leans.
Array helix(Index views, bool cone) {
  std::vector<double> numbers;
  for (Index view = 0; view < views; ++view) {
    const double c = std::cos(0.9 * static_cast<double>(view)),
                 s = std::sin(0.9 * static_cast<double>(view));
    const double z = 3 * static_cast<double>(view % 9 - 4);
    const double lean = cone ? 0.2 : 1.5 * c;
    numbers.insert(numbers.end(), {40 * s, 40 * c, cone ? z : 40 * lean, -20 * s, -20 * c,
                                   cone ? z : -20 * lean, c, -s, 0.1, -lean * s, -lean * c, 1.3});
  }
  return array_of({views, 12}, numbers, DType::float64);
}

std::vector<Case> awkward_scans() {
  const auto noisy = [](const ArraySpec& spec) {
    return Arrays{{"input", random_array(spec, 4, -1, 1)}};
  };
  const std::vector<double> eighths = even_angles(8, 360);
  std::vector<Case> cases;
  for (const char* beam : {"parallel", "fan", "cone"}) {
    cases.push_back(
        {std::string(beam) + " at 0, 45 and 90", noisy(beam_spec(beam, eighths, 37, 21)), {}});
    cases.push_back({std::string(beam) + " with large voxels",
                     noisy(beam_spec(beam, eighths, 5, 41)),
                     {{"voxel", 1.3}, {"size", Index{7}}}});
    cases.push_back({std::string(beam) + " from 4,099 views",
                     noisy(beam_spec(beam, even_angles(4099, 360), 2, 5)),
                     {{"voxel", 0.2}}});
    cases.push_back({std::string(beam) + " on 4,201 columns",
                     noisy(beam_spec(beam, {0, 33, 90}, 2, 4201)),
                     {{"size", Index{40}}, {"x", 500.0}}});
  }
  cases.push_back(
      {"NaN", {{"input", with_values(cases[0].inputs.at("input"), {{3, nan}, {900, inf}})}}, {}});
  return cases;
}

std::vector<Case> with_vectors() {
  std::vector<Case> cases = awkward_scans();
  for (const bool cone : {true, false}) {
    ArraySpec scan = scan_spec(even_angles(11), 14, 19);
    scan.attributes = {{"geometry", cone ? "cone" : "parallel"}};
    cases.push_back({cone ? "a helix" : "laminography",
                     {{"input", random_array(scan, 6, -1, 1)}, {"vectors", helix(11, cone)}},
                     {{"voxel", 0.8}}});
  }
  // Between two slices there is at most one row, one or two, and more than two.
  for (const double voxel : {0.2, 0.47, 0.7}) {
    const ArraySpec tall = beam_spec("cone", even_angles(7, 360), 131, 41);
    cases.push_back({fmt::format("a tall cone with voxels of {}", voxel),
                     {{"input", random_array(tall, 7, -1, 1)}},
                     {{"voxel", voxel}, {"size", Index{17}}}});
  }
  ArraySpec flipped = scan_spec(even_angles(2), 71, 19);
  flipped.attributes = {{"geometry", "cone"}};
  const Array downwards = array_of({2, 12}, {0,  60, 0, 0,   -40, 0, 1, 0,  0, 0, 0, -1,  //
                                             60, 0,  3, -40, 0,   3, 0, -1, 0, 0, 0, -1});
  cases.push_back({"rows that run against z",
                   {{"input", random_array(flipped, 8, -1, 1)}, {"vectors", downwards}},
                   {{"voxel", 0.7}}});
  return cases;
}

Case reversed(Case example) {
  const ArraySpec volume = ct::volume_of(specs_of(example.inputs), {example.parameters});
  example.inputs["scan"] = std::exchange(example.inputs["input"], random_array(volume, 9, -1, 1));
  example.parameters.erase("size");
  return example;
}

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
                                 {{"input", eggs_on(volume, beam != "cone", {0.3, -0.2, 0})},
                                  {"scan", Array(scan)}},
                                 {{"x", 0.3}, {"y", -0.2}})
                           .outputs[0];
    EXPECT_LT(error_of(ours, ct::project_ellipsoids(scan, eggs)), 0.015) << beam;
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

void is_the_transpose(Backend& backend) {
  const auto inner = [](const Array& a, const Array& b) {
    const std::vector<double> left = values_of(a);
    return std::inner_product(left.begin(), left.end(), values_of(b).begin(), 0.0);
  };
  for (const Case& back : with_vectors()) {
    if (back.label == "NaN") continue;
    const Case forth = reversed(back);
    const Array& x = forth.inputs.at("input");
    const Array image = run_stage(backend, "project", forth.inputs, forth.parameters).outputs[0];
    const Array smeared =
        run_stage(backend, "project_adjoint", back.inputs, back.parameters).outputs[0];
    // With signs that cancel, a product's size is that of the root of its terms' squares.
    const double size = std::sqrt(inner(image, image) / 3);
    EXPECT_GT(size, 0) << back.label;
    EXPECT_NEAR(inner(image, back.inputs.at("input")), inner(x, smeared), 1e-5 * size)
        << back.label;
  }
}

void recovers(Backend& backend, const std::string& kind, Index views, Index iterations,
              double error) {
  const ArraySpec scan = beam_spec("fan", even_angles(views, 360), 1, 60);
  const Arrays inputs{{"input", ct::project_ellipsoids(scan, eggs)}};
  ParameterValues parameters{
      {"size", Index{28}}, {"voxel", 0.5}, {"iterations", iterations}, {"lower", 0.0}};
  const Array image = run_stage(backend, kind, inputs, parameters).outputs[0];
  const Array truth = eggs_on(image.spec(), true);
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

std::vector<Case> many_slices() {
  return {{"13 slices", {{"input", random_array(scan_spec(even_angles(5), 13, 9), 1)}}, {}},
          {"NaN",
           {{"input", with_values(random_array(scan_spec({0, 45, 90}, 2, 9), 1), {{4, nan}})}},
           {{"center", 3.2}, {"size", Index{12}}}}};
}

}  // namespace

std::vector<Suite> projection_suites() {
  Suite forward = drawn("project", projects_the_chords, awkward_volumes);
  forward.answers.push_back({"vectors", vectors_can_be_a_circle});
  return {drawn("fdk_filter", fans_give_the_attenuation),
          drawn("fdk_backproject", cones_give_the_attenuation, awkward_scans),
          drawn("fourier_backproject", sums_the_spectra, many_slices),
          forward,
          drawn("project_adjoint", is_the_transpose, with_vectors),
          drawn("sirt", [](Backend& backend) { recovers(backend, "sirt", 45, 100, 0.025); }),
          drawn("sart", [](Backend& backend) { recovers(backend, "sart", 45, 10, 0.025); }),
          drawn("osem", [](Backend& backend) { recovers(backend, "osem", 45, 5, 0.025); }),
          drawn("ct_cgls", [](Backend& backend) { recovers(backend, "ct_cgls", 45, 6, 0.04); }),
          drawn("ct_tv", [](Backend& backend) { recovers(backend, "ct_tv", 15, 100, 0.025); })};
}

}  // namespace lockstep::test
