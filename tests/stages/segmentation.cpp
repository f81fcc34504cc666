#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void scales_only_what_would_flatten(Backend& backend) {
  const auto scaling = [&](const std::vector<double>& values) {
    const auto found =
        run_stage(backend, "find_scaling", {{"input", array_of({3}, values)}}, {{"type", "uint8"}})
            .outputs;
    return std::vector{found[0].at(0), found[1].at(0)};
  };
  EXPECT_THAT(scaling({0, 3, 5}), near({1, 0}, 0));
  EXPECT_THAT(scaling({1.5, nan, 255.2}), near({1, 0}, 0));
  EXPECT_THAT(scaling({-50.5, 0, 204.5}), near({1, -50.5}, 0));
  EXPECT_THAT(scaling({0, 0.25, 127.5}), near({1, 0}, 0));
  EXPECT_THAT(scaling({0, 0.25, 102}), near({0.4, 0}, 1e-15));
  EXPECT_THAT(scaling({-0.25, 0, 0.75}), near({1.0 / 255, -0.25}, 1e-15));
  EXPECT_THAT(scaling({1000, 1001, 1510}), near({2, 1000}, 1e-12));
  EXPECT_THAT(applied(backend, "cast", array_of({3}, {-0.25, 0, 0.75}),
                      {{"type", "uint8"}, {"step", 1.0 / 255}, {"offset", -0.25}}),
              near({0, 64, 255}, 0));
}

void averages_colours(Backend& backend) {
  const Array picture({.axes = {{"sample", 4}, {"y", 1}, {"x", 2}}},
                      array_of({8}, {1, 2, 3, 4, 8, 9, 255, 255}).memory());
  EXPECT_THAT(applied(backend, "to_grey", picture), near({4, 5}, 0));
  EXPECT_THAT(applied(backend, "to_grey", picture, {{"channel", Index{1}}}), near({3, 4}, 0));
}

void repairs_lone_pixels(Backend& backend) {
  const Array slope =
      array_from(image_spec({7, 9}), [](Index i) { return static_cast<double>(100 + i % 9); });
  const Array spot = with_values(slope, {{41, 300},
                                         {43, 300},
                                         {59, 300},
                                         {61, 300},
                                         {42, 500},
                                         {50, 500},
                                         {51, 900},
                                         {52, 500},
                                         {60, 500}});
  EXPECT_THAT(
      applied(backend, "repair_pixels", with_values(spot, {{11, 65535}, {15, 0}, {38, nan}})),
      near(values_of(spot), 0));
  for (const Array& spoilt :
       {with_values(slope, {{30, 900}, {31, 900}, {39, 900}, {40, 900}}),
        array_from(slope.spec(), [&](Index i) { return i % 9 == 4 ? 0 : slope.at(i); })})
    EXPECT_THAT(applied(backend, "repair_pixels", spoilt), near(values_of(slope), 1));
}

void leaves_a_large_object(Backend& backend) {
  const auto object = [](Index i) {
    return std::hypot(i / 256 - 120, i % 256 - 130) < 85 ? 30.0 : 0.0;
  };
  const Array image = array_from(image_spec({240, 256}), [&](Index i) {
    return 500 - 1.5 * static_cast<double>(i % 256) + object(i);
  });
  const std::vector<double> level = applied(backend, "remove_background", image);
  for (Index i = 0; i < image.size(); i += 97) EXPECT_NEAR(level[i] - level[0], object(i), 1e-3);
}

void fills_what_is_enclosed(Backend& backend) {
  EXPECT_THAT(applied(backend, "fill_holes",
                      array_of({3, 6}, {0, 7, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0, 0, 0, 0})),
              near({0, 1, 0, 0, 1, 0, 1, 1, 1, 1, 0, 1, 0, 1, 0, 0, 0, 0}, 0));
}

void measures_from_a_point(Backend& backend) {
  const ArraySpec spec{.axes = {{"z", 4, 0.75}, {"y", 5, 0.25}, {"x", 6, 0.25}}};
  const Array expected = array_from(
      spec, [](Index i) { return std::hypot(3 * (i / 30 - 1), i / 6 % 5 - 3, i % 6 - 2); });
  EXPECT_THAT(applied(backend, "distance", expected), near(values_of(expected), 1e-5));
}

void splits_at_deep_passes(Backend& backend) {
  const Array heights = array_of({1, 11}, {1, 5, 4.9, 5.1, 2, 6, 6, 0, 1, 1, 1});
  const auto found =
      run_stage(backend, "watershed", {{"input", heights}, {"mask", heights}}).outputs;
  EXPECT_THAT(values_of(found[0]), near({1, 1, 1, 1, 2, 2, 2, 0, 3, 3, 3}, 0));
  EXPECT_EQ(found[1].at(0), 3);
}

void drops_by_size_and_border(Backend& backend) {
  const Array labels = array_of(
      {3, 7}, {9, 9, 0, 0, 0, 0, 0, 0, 2, 5, 5, 7, 7, 0, 0, 0, 0, 0, 0, 7, 0}, DType::int32);
  EXPECT_THAT(
      applied(backend, "select_objects", labels, {{"min_size", Index{2}}, {"max_size", Index{2}}}),
      near({2, 2, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 0));
  EXPECT_THAT(applied(backend, "select_objects", labels, {{"border", "drop"}}),
              near({0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}, 0));
}

}  // namespace

std::vector<Suite> segmentation_suites() {
  return {drawn("find_scaling", scales_only_what_would_flatten),
          drawn("to_grey", averages_colours),
          drawn("repair_pixels", repairs_lone_pixels),
          drawn("remove_background", leaves_a_large_object),
          drawn("fill_holes", fills_what_is_enclosed),
          drawn("distance", measures_from_a_point),
          drawn("watershed", splits_at_deep_passes),
          drawn("select_objects", drops_by_size_and_border)};
}

}  // namespace lockstep::test
