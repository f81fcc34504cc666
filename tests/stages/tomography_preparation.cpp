#include <algorithm>
#include <cmath>

#include "core/base/random.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

using testing::ElementsAre;

Arrays raw_scan(Index views, Index rows, Index columns, DType dtype) {
  const ArraySpec frames{dtype, {{"frame", 5}, {"row", rows}, {"column", columns}}, {}};
  return {
      {"input", random_array(scan_spec(even_angles(views), rows, columns).as(dtype), 1, 95, 20000)},
      {"flats", random_array(frames, 2, 20000, 30000)},
      {"darks", random_array(frames, 3, 90, 110)}};
}

std::vector<Case> flat_field_cases() {
  Arrays no_darks = raw_scan(3, 1, 7, DType::int32);
  no_darks.erase("darks");
  Arrays averaged = raw_scan(9, 2, 10, DType::uint16);
  averaged["flats"] = random_array({.axes = {{"row", 2}, {"column", 10}}}, 2, 20000, 30000);
  Arrays dead = raw_scan(7, 2, 6, DType::float32);
  dead["flats"] = with_values(dead["flats"], {{3, nan}, {4, -1e6}, {5, inf}});
  dead["input"] = with_values(dead["input"], {{0, nan}, {13, inf}, {14, 0}});
  Arrays unlit = raw_scan(5, 3, 11, DType::float32);
  unlit["flats"] = unlit["darks"];
  return {{"odd sizes", raw_scan(19, 7, 43, DType::float32), {}},
          {"16 bits, rows a multiple of 4", raw_scan(11, 6, 260, DType::uint16), {}},
          {"16 bits, odd", raw_scan(37, 3, 101, DType::uint16), {}},
          {"float64", raw_scan(5, 2, 8, DType::float64), {}},
          {"one pixel", raw_scan(1, 1, 1, DType::float32), {}},
          {"no darks", no_darks, {}},
          {"16 bits with one averaged flat", averaged, {}},
          {"dead pixels", dead, {}},
          {"flats equal to darks", unlit, {}}};
}

void flat_field_by_hand(Backend& backend) {
  const HostResult result =
      run_stage(backend, "flat_field",
                {{"input", array_of({1, 1, 5}, {60, 5, 50, 0, nan})},
                 {"flats", array_of({2, 1, 5}, {100, 110, 10, 0, 50, 120, 110, 10, 0, 50})},
                 {"darks", array_of({2, 1, 5}, {8, 10, 10, 10, 0, 12, 10, 10, 10, 0})}});
  EXPECT_THAT(values_of(result.outputs[0]), near({0.5, -0.05, 1, 1, 1}, 1e-7));
  EXPECT_EQ(result.counts, (Counts{{"dead_pixels", 2}, {"not_finite", 1}}));
}

/// The first pixel is sound, and the others have one and two zingers.
void flats_with_zingers(Backend& backend) {
  const Array flats = array_from(image_spec({10, 1, 3}), [](Index i) {
    if (i == 1 || i == 14 || i == 29) return 3000.0;
    return i / 3 % 2 == 0 ? 990.0 : 1010.0;
  });
  const Arrays inputs{{"input", array_of({1, 1, 3}, {1000, 1000, 1000})}, {"flats", flats}};
  EXPECT_THAT(values_of(run_stage(backend, "flat_field", inputs).outputs[0]),
              near({1, 9000.0 / 9010, 1}, 1e-6));
  EXPECT_THAT(values_of(run_stage(backend, "flat_field", inputs, {{"average", "mean"}}).outputs[0]),
              near({1, 1000.0 / 1201, 1000.0 / 1400}, 1e-6));
  // Of two flats, one that is a fifth brighter is sound and one three times as bright is not.
  const Arrays two{{"input", array_of({1, 1, 2}, {1100, 1000})},
                   {"flats", array_of({2, 1, 2}, {1000, 3000, 1200, 1000})}};
  EXPECT_THAT(values_of(run_stage(backend, "flat_field", two).outputs[0]), near({1, 1}, 1e-6));
}

void tomopy_normalize(Backend& backend) {
  if (!have_data()) return;
  const HostResult result = run_stage(backend, "flat_field",
                                      {{"input", load(data_file("tomopy/tomo.npy"))},
                                       {"flats", load(data_file("tomopy/flat.npy"))},
                                       {"darks", load(data_file("tomopy/dark.npy"))}});
  EXPECT_THAT(values_of(result.outputs[0]),
              near(values_of(load(data_file("tomopy/normalize.npy"))), 1e-7));
}

std::vector<Case> minus_log_cases() {
  const Random random(4);
  return {
      {"odd sizes", {{"input", random_array(image_spec({7, 3, 211}), 1, -0.01, 1.1)}}, {}},
      {"near 1", {{"input", random_array(image_spec({1021}), 2, 0.99, 1.01)}}, {}},
      {"24 decades",
       {{"input", array_from(image_spec({997}),
                             [&](Index i) { return std::pow(10, 24 * random.uniform(i) - 12); })}},
       {{"floor", 1e-20}}},
      {"not finite", {{"input", array_of({5}, {nan, inf, -inf, 0, 0.5})}}, {}},
      {"one element", {{"input", array_of({1}, {3}, DType::uint8)}}, {}}};
}

void minus_log_by_hand(Backend& backend) {
  const HostResult result =
      run_stage(backend, "minus_log",
                {{"input", array_of({6}, {1, 0.5, std::exp(-3), 0, -1, nan})}}, {{"floor", 0.01}});
  EXPECT_THAT(values_of(result.outputs[0]), near({0, 0.6931472, 3, 4.6051702, 4.6051702, 0}, 1e-6));
  EXPECT_EQ(result.counts, (Counts{{"floored", 2}, {"not_finite", 1}}));
}

Arrays noise_scan(Index views, Index rows, Index columns, DType dtype = DType::float32,
                  double top = 1) {
  return {
      {"input", random_array(scan_spec(even_angles(views), rows, columns).as(dtype), 5, 0, top)}};
}

std::vector<Case> stripe_cases() {
  std::vector<Case> cases{
      {"odd sizes", noise_scan(43, 3, 149), {}},
      {"ties", noise_scan(67, 2, 31, DType::uint8, 5), {{"size", Index{5}}}},
      {"ties across sorted runs", noise_scan(8209, 1, 3, DType::uint8, 50), {{"size", Index{3}}}},
      {"float64", noise_scan(11, 2, 13, DType::float64), {}},
      {"one element", noise_scan(1, 1, 1), {}},
      {"NaN, infinity and zeros",
       {{"input", with_values(noise_scan(9, 1, 7).at("input"),
                              {{0, nan}, {8, -nan}, {9, inf}, {17, -0.0}, {24, 0.0}, {30, -inf}})}},
       {{"size", Index{3}}}}};
  for (const Index size : {13, 21, 23, 51, 53, 127}) {
    cases.push_back({"size " + std::to_string(size),
                     noise_scan(5, 1, size < 100 ? 137 : 29),
                     {{"size", size}}});
  }
  for (const Index views : {512, 513, 1031, 1537, 2053, 3079, 4096}) {
    cases.push_back(
        {std::to_string(views) + " views", noise_scan(views, 1, 5), {{"size", Index{3}}}});
  }
  return cases;
}

void stripes_by_hand(Backend& backend) {
  // The middle column is 10 too high. Sorted, the rows are (1 12 3), (4 15 6) and (7 18 9).
  const Array scan(scan_spec({0, 60, 120}, 1, 3),
                   array_of({9}, {7, 12, 6, 1, 18, 9, 4, 15, 3}).memory());
  EXPECT_THAT(values_of(apply_stage(backend, "remove_stripes", scan, {{"size", Index{3}}})),
              ElementsAre(7, 3, 6, 1, 9, 9, 4, 6, 3));
}

void stripes_tie_by_view(Backend& backend) {
  const Array scan(scan_spec({0, 90}, 1, 3), array_of({6}, {2, 9, 2, 1, 9, 1}).memory());
  EXPECT_THAT(values_of(apply_stage(backend, "remove_stripes", scan, {{"size", Index{3}}})),
              ElementsAre(2, 1, 2, 1, 2, 1));
}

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
          {"one column", noise_scan(19, 1, 1), {}}};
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
  EXPECT_EQ(run_stage(backend, "find_center", noise_scan(90, 16, 151)).counts.at("weak"), 1);
}

}  // namespace

std::vector<Suite> preparation_suites() {
  return {{"flat_field",
           flat_field_cases,
           {{"by hand", flat_field_by_hand},
            {"zingers", flats_with_zingers},
            {"TomoPy", tomopy_normalize}}},
          {"minus_log", minus_log_cases, {{"by hand", minus_log_by_hand}}},
          {"remove_stripes",
           stripe_cases,
           {{"by hand", stripes_by_hand}, {"ties", stripes_tie_by_view}}},
          {"find_center",
           center_cases,
           {{"sub-pixel", center_to_a_fraction_of_a_pixel},
            {"truncated", center_of_an_object_wider_than_the_detector},
            {"bad frames", center_despite_bad_frames_and_pixels},
            {"warnings", center_that_cannot_be_trusted}}}};
}

}  // namespace lockstep::test
