#include <cmath>
#include <numbers>

#include "core/report/view/colours.hpp"
#include "core/report/view/ray_casting.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

view::Plane plane_from(const Array& array) {
  return plane_of(piece_of(array), view::usual_cut(array.spec()), view::Part::real);
}

TEST(View, CutsAPieceAlongAnyAxis) {
  const Array array = array_from(image_spec({2, 3, 4}), [](Index i) { return i; });
  const view::PlaneCut cut{0, 1, {0, 0, 2}};
  const Box box = cut.box(array.spec());
  const view::Plane plane = plane_of({crop(array, box), array.spec(), box}, cut, view::Part::real);
  EXPECT_THAT(profile(plane, {1, 0}, {1, 2}), testing::ElementsAre(14, 18, 22));
}

TEST(View, OneWrongElementAnywhereSurvivesAnyShrinking) {
  const Array zeros(image_spec({37, 101}));
  for (Index wrong = 0; wrong < zeros.size(); wrong += 37) {
    const Array result = array_from(zeros.spec(), [&](Index i) { return i == wrong ? -3 : 0; });
    view::Raster raster{static_cast<int>(1 + wrong % 97), static_cast<int>(1 + wrong % 31)};
    resample(difference_of(piece_of(result), piece_of(zeros), {}, {0, 1, {0, 0}}, view::Part::real,
                           view::DifferenceMode::with_sign),
             {0, 0, 101, 37}, raster);
    EXPECT_EQ(std::ranges::count(raster.values, -3), 1) << wrong;
  }
}

TEST(View, EnlargesSharplyAveragesWhenShrinkingAndColoursWhatIsNotFinite) {
  const view::Plane plane = plane_from(array_from(
      image_spec({2, 4}), [](Index i) { return i == 3 ? NAN : static_cast<double>(i); }));
  view::Raster raster{4, 1};
  resample(plane, {0, 0, 2, 0.5}, raster);
  EXPECT_THAT(raster.values, testing::ElementsAre(0, 0, 1, 1));
  raster = {2, 1};
  resample(plane, {0, 0, 4, 2}, raster);
  std::array<view::Colour, 2> pixels{};
  shade(raster, {{0, 2.5}}, pixels);
  EXPECT_THAT(pixels, testing::ElementsAre(0xffffffff, view::not_finite_colour));
}

TEST(View, AHotPixelDoesNotSetTheContrast) {
  const view::Plane plane = plane_from(array_from(image_spec({100, 100}), [](Index i) {
    return i == 77 ? 1e9 : static_cast<double>(i % 100);
  }));
  EXPECT_EQ(robust_levels(plane, sample(plane), false), (view::Levels{0, 99}));
  EXPECT_EQ(robust_levels(plane, sample(plane), true).low, 1);
}

TEST(View, CountsUnitsInTheLastPlaceAcrossZero) {
  const float tiny = std::numeric_limits<float>::denorm_min();
  EXPECT_EQ(view::units_in_last_place(1, std::nextafter(1.0F, 2.0F), DType::float32), 1);
  EXPECT_EQ(view::units_in_last_place(-tiny, tiny, DType::float32), 2);
  EXPECT_EQ(view::units_in_last_place(1, 2, DType::float64), 0x1p52);
  EXPECT_EQ(view::units_in_last_place(1, NAN, DType::float32), std::nullopt);
}

Array rendered(const Array& volume, view::Rendering rendering, const view::Camera& camera,
               Index side) {
  const Array voxels =
      voxels_of(piece_of(volume), {1, 2, {0, 0, 0}}, 0, view::Part::real, rendering, 64, {});
  return cast_rays(voxels, rendering, camera, {0, 1}, side, {});
}

TEST(View, AMaximumAlongAnAxisIsThatOfItsElements) {
  // The diagonal is 14, so that pixels lie on voxels.
  const Array volume = random_array(image_spec({4, 6, 12}), 1);
  const view::Plane front = plane_from(rendered(volume, view::Rendering::maximum, {}, 14));
  const view::Plane side = plane_from(rendered(volume, view::Rendering::maximum,
                                               view::Camera().turned(std::numbers::pi / 2, 0), 14));
  const auto largest = [&](const Box& box) {
    return std::ranges::max(values_of(crop(volume, box)));
  };
  for (Index y = 0; y < 6; ++y) {
    for (Index x = 0; x < 12; ++x)
      EXPECT_NEAR(front.at(y + 4, x + 1), largest({{0, 4}, {y, y + 1}, {x, x + 1}}), 1e-5);
    // The near side, z = 0, was pulled to the right.
    for (Index z = 0; z < 4; ++z)
      EXPECT_NEAR(side.at(y + 4, 8 - z), largest({{z, z + 1}, {y, y + 1}, {0, 12}}), 1e-5);
  }
}

TEST(View, AShadedBallIsRoundFromAnySideThoughItsVoxelsAreNot) {
  ArraySpec spec = image_spec({24, 48, 48});
  for (Axis& axis : spec.axes) axis.spacing = 48.0 / static_cast<double>(axis.size);
  const Array ball = array_from(spec, [&](Index i) {
    const Shape at = spec.position(i);
    const auto off = [&](int axis) {
      return (static_cast<double>(at[axis]) + 0.5) * spec.axes[axis].spacing - 24;
    };
    return i == 0 ? NAN : std::clamp((20 - std::hypot(off(0), off(1), off(2))) / 4, 0.0, 1.0);
  });
  const view::Plane picture =
      plane_from(rendered(ball, view::Rendering::shaded, view::Camera().turned(1.1, 0.6), 83));
  EXPECT_GT(picture.at(41, 41), 0.75);
  for (const auto& [y, x] : {view::Point{0, 1}, {1, 0}, {0, -1}, {-1, 0}}) {
    EXPECT_NEAR(picture.at(41 + 14 * y, 41 + 14 * x) / picture.at(41, 41), 0.69,
                0.08);  // Lambert's law.
    EXPECT_EQ(picture.at(41 + 22 * y, 41 + 22 * x), 0);
  }
}

TEST(View, BinnedVoxelsKeepAPeakOrAMeanAndTheirExtent) {
  const Piece piece = piece_of(array_of({1, 2, 5}, {1, 3, 0, 0, 7, NAN, 2, 0, 8, 5}));
  const auto binned = [&](view::Rendering rendering) {
    return voxels_of(piece, {1, 2, {0, 0, 0}}, 0, view::Part::real, rendering, 3, {});
  };
  EXPECT_THAT(values_of(binned(view::Rendering::maximum)), testing::ElementsAre(3, 0, 7, 2, 8, 5));
  EXPECT_THAT(values_of(binned(view::Rendering::shaded)), testing::ElementsAre(2, 0, 7, 2, 4, 5));
  EXPECT_DOUBLE_EQ(binned(view::Rendering::shaded).spec().axes[2].spacing, 5.0 / 3);
}

}  // namespace
}  // namespace lockstep::test
