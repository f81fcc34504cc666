#include <cmath>
#include <numbers>

#include "tests/stages/beams.hpp"

namespace lockstep::test {
namespace {

void states_the_geometry(Backend& backend) {
  const Array scan = random_array(scan_spec({0, 1}, 2, 3).as(DType::uint16), 1, 0, 999);
  const Array out = apply_stage(backend, "scan_geometry", scan,
                                {{"beam", "cone"}, {"pixel", 0.2}, {"tilt", 3.0}});
  EXPECT_TRUE(same_bits(out, scan));
  EXPECT_EQ(out.spec().axes[1].spacing, 0.2);
  EXPECT_EQ(crop(out.spec(), {{0, 2}, {1, 2}, {0, 3}}).attributes.only({"beam"}),
            (Attributes{{"beam.center_row", -0.5}, {"beam.tilt", 3.0}}));
}

void tells_counts_from_line_integrals(Backend& backend) {
  const Array values = array_of({1, 1, 2}, {60, 35});
  EXPECT_THAT(values_of(run_stage(backend, "line_integrals",
                                  {{"input", values},
                                   {"flats", array_of({1, 2}, {110, 110})},
                                   {"darks", array_of({1, 2}, {10, 10})}})
                            .outputs[0]),
              near({std::log(2), std::log(4)}, 1e-6));
  EXPECT_THAT(applied(backend, "line_integrals", values), near({60, 35}, 0));
  EXPECT_THAT(
      applied(backend, "line_integrals", array_of({1, 1}, {0.5}), {{"holds", "transmission"}}),
      near({std::log(2)}, 1e-6));
  EXPECT_THAT(refusal([&] { applied(backend, "line_integrals", array_of({1, 1}, {5000})); }),
              testing::HasSubstr("if it is counts"));
}

void repairs_only_the_stripes(Backend& backend) {
  const Array shape = project_discs(scan_spec(even_angles(200), 1, 160), 80,
                                    {{0, 0, 70, 0.004}, {20, 5, 25, 0.01}});
  const Array noise = random_array(shape.spec(), 3, -0.01, 0.01);
  const Array clean = array_from(shape.spec(), [&](Index i) { return shape.at(i) + noise.at(i); });
  const Array spoilt = array_from(clean.spec(), [&](Index i) {
    const Index column = i % 160;
    if (column == 30) return 3.0;
    if (column == 100) return i % 7 == 0 ? 14 : clean.at(i);
    return clean.at(i) + (column >= 60 && column < 85 ? 0.1 : 0);
  });
  const Array repaired = apply_stage(backend, "remove_large_stripes", spoilt);
  EXPECT_LT(judge(repaired, clean, {}).max_abs_error, 0.1);
  EXPECT_LT(error_of(repaired, clean), error_of(spoilt, clean) / 100);
  EXPECT_THAT(applied(backend, "remove_large_stripes", clean), near(values_of(clean), 0));
}

/// At 12.3984 keV the wavelength is 1e-7 mm, and 8 pixels of 0.001 mm are 125 cycles a millimetre.
void damps_a_wave(Backend& backend) {
  const Array wave = array_from(scan_spec({0}, 3, 256), [](Index i) {
    return 1 + std::cos(std::numbers::pi * static_cast<double>(i) / 4);
  });
  EXPECT_NEAR(applied(backend, "paganin", wave,
                      {{"energy", 12.3984},
                       {"distance", 10.0},
                       {"pixel", 0.001},
                       {"delta_beta", 100.0}})[256 + 128],
              1 + 1 / (1 + std::numbers::pi * 1e-7 * 10 * 100 * 125 * 125), 1e-5);
}

void joins_half_turns(Backend& backend) {
  const std::vector<Disc> discs{{3, -2, 45, 0.01}, {-25, 12, 12, 0.02}};
  for (const double center : {8.3, 51.6}) {
    const Array joined =
        apply_stage(backend, "stitch_360",
                    project_discs(scan_spec(even_angles(181, 360), 1, 60), center, discs),
                    {{"center", center}});
    EXPECT_EQ(joined.spec().shape(), (Shape{91, 1, 120}));
    EXPECT_LT(error_of(joined, project_discs(joined.spec(), 59.5, discs)), 0.01) << center;
  }
}

void finds_the_axis(Backend& backend) {
  for (const auto& [beam, span] : {std::pair("fan", 360.0), {"fan", 230.0}, {"cone", 360.0}}) {
    ArraySpec spec = beam_spec(beam, even_angles(180, span), 3, 80);
    spec.attributes.set(attribute::center, 43.3);
    EXPECT_NEAR(applied(backend, "find_fan_center", ct::project_ellipsoids(spec, eggs))[0], 43.3,
                0.1)
        << beam << span;
  }
}

void blanks_corners(Backend& backend) {
  EXPECT_THAT(applied(backend, "circular_mask", array_of({3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}),
                      {{"radius", 0.9}, {"value", -1.0}}),
              near({-1, 2, -1, 4, 5, 6, -1, 8, -1}, 0));
}

}  // namespace

std::vector<Suite> scan_preparation_suites() {
  return {drawn("scan_geometry", states_the_geometry),
          drawn("line_integrals", tells_counts_from_line_integrals),
          remove_rings_suite(),
          drawn("remove_large_stripes", repairs_only_the_stripes),
          drawn("paganin", damps_a_wave),
          drawn("stitch_360", joins_half_turns),
          drawn("find_fan_center", finds_the_axis),
          drawn("circular_mask", blanks_corners)};
}

}  // namespace lockstep::test
