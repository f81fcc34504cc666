#include <cmath>

#include "core/report/view/colours.hpp"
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

}  // namespace
}  // namespace lockstep::test
