#include <cmath>

#include "core/api/volume_renderer.hpp"
#include "core/report/view/colours.hpp"
#include "core/report/view/voxels.hpp"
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

TEST(View, ARendererKeepsItsVolumeAcrossDraftsAndBackends) {
  using Quality = api::VolumeRenderer::Quality;
  const Array cube = array_from(image_spec({8, 8, 8}), [](Index i) { return i == 0 ? 2 : 6; });
  api::VolumeRenderer renderer({Installation::of_this_program()});
  renderer.load(piece_of(cube), {1, 2, {0, 0, 0}}, 0, view::Part::real, view::Rendering::maximum,
                {});
  for (const auto& [backend, quality, side] : {std::tuple("cpu", Quality::draft, 192),
                                               {"cpu", Quality::fine, 768},
                                               {"cpu64", Quality::draft, 192}}) {
    const view::Plane picture = plane_from(renderer.draw({backend, {}, {0, 1}, quality}, {}));
    EXPECT_EQ(picture.width, side);
    EXPECT_EQ(picture.at(0, 0), 2);
    EXPECT_NEAR(picture.at(side / 2, side / 2), 6, 1e-5);
  }
  EXPECT_THAT(refusal<Unavailable>([&] { renderer.draw({.backend = "worker:false"}, {}); }),
              testing::HasSubstr("worker:false is unavailable"));
  EXPECT_EQ(renderer.draw({.backend = "cpu", .quality = Quality::draft}, {}).at(0), 2);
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
