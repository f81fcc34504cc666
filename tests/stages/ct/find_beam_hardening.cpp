#include <cmath>

#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

using Bodies = std::vector<ct::Ellipsoid>;

const Bodies round_rod{{0, 0, 0, 12, 12, 1e3, 0.1}};
const Bodies drilled_bar{
    {1, -1, 0, 12, 8, 1e3, 0.1}, {5, 1, 0, 2.5, 2.5, 1e3, -0.1}, {-4, -3, 0, 2, 3, 1e3, -0.1}};

/// What a beam of three energies measures where a thin layer's attenuation would give `p`.
double hardened(double p) {
  return -std::log(0.25 * std::exp(-1.6 * p) + 0.5 * std::exp(-0.9 * p) +
                   0.25 * std::exp(-0.6 * p));
}

double unhardened(double p) { return p; }

Array scan_of_bodies(const ArraySpec& spec, const Bodies& bodies, double (*beam)(double),
                     double noise = 0.01) {
  const Array lengths = ct::project_ellipsoids(spec, bodies);
  return array_from(spec,
                    [&](Index i) { return beam(lengths.at(i)) + noise * Random(3).normal(i); });
}

ParameterValues polynomial_of(Backend& backend, const Array& scan,
                              const ParameterValues& parameters = {}) {
  const std::vector<Array> found =
      run_stage(backend, "find_beam_hardening", {{"input", scan}}, parameters).outputs;
  return {{"quadratic", found[0].at(0)}, {"cubic", found[1].at(0)}, {"limit", found[2].at(0)}};
}

std::vector<std::pair<std::string, ArraySpec>> hardening_scanners() {
  ArraySpec parallel = beam_spec("parallel", even_angles(150, 180), 1, 128);
  parallel.axes[2].spacing = 0.25;
  ArraySpec offset = beam_spec("fan", even_angles(240, 360), 1, 84);
  offset.attributes.set(attribute::center, 12.3);
  ArraySpec arc = wide_arc("fan", even_angles(240, 360), 1, 150);
  arc.attributes.set(attribute::source_distance, 24);
  arc.attributes.set(attribute::detector_distance, 48);
  return {{"parallel", parallel},
          {"fan", beam_spec("fan", even_angles(240, 360), 1, 128)},
          {"short", beam_spec("fan", even_angles(160, -210), 1, 128)},
          {"offset", offset},
          {"curved", arc},
          {"binned cone", beam_spec("cone", even_angles(120, 360), 3, 300)}};
}

/// How far the corrected line integrals are from proportional to the thickness, over the greatest.
double departure_from_a_line(Backend& backend, const ParameterValues& polynomial) {
  const auto thickness = [](Index i) { return 0.1 * static_cast<double>(i + 1); };
  const Array wedge =
      array_from(scan_spec({0}, 1, 22), [&](Index i) { return hardened(thickness(i)); });
  const std::vector<double> got = applied(backend, "remove_beam_hardening", wedge, polynomial);
  double worst = 0;
  for (Index i = 0; i < 22; ++i)
    worst = std::max(worst, std::abs(got[i] / got.back() - thickness(i) / thickness(21)));
  return worst;
}

void straightens_a_wedge(Backend& backend) {
  EXPECT_GT(departure_from_a_line(backend, {}), 0.025);
  for (const auto& [name, spec] : hardening_scanners()) {
    for (const Bodies& bodies : {round_rod, drilled_bar}) {
      const ParameterValues found = polynomial_of(backend, scan_of_bodies(spec, bodies, hardened));
      EXPECT_LT(departure_from_a_line(backend, found), 0.004) << name << " " << bodies.size();
    }
  }
}

void overlooks_a_grain(Backend& backend) {
  const Array scan = scan_of_bodies(beam_spec("fan", even_angles(240, 360), 1, 128),
                                    {round_rod[0], {3, 2, 0, 0.5, 0.5, 1e3, 0.2}}, hardened, 0);
  EXPECT_LT(departure_from_a_line(backend, polynomial_of(backend, scan)), 0.004);
}

void overlooks_starved_pixels(Backend& backend) {
  const Array clean =
      scan_of_bodies(beam_spec("fan", even_angles(240, 360), 1, 128), drilled_bar, hardened);
  const Array scan = array_from(clean.spec(), [&](Index i) {
    return i == 5 || (i / 128 / 3 == 30 && i % 128 / 6 == 10) ? 12 : clean.at(i);
  });
  const ParameterValues found = polynomial_of(backend, scan);
  EXPECT_LT(departure_from_a_line(backend, found), 0.004);
  EXPECT_LT(Parameters{found}.real("limit"), 2.5);
}

void leaves_one_energy_alone(Backend& backend) {
  for (const auto& [name, spec] : hardening_scanners()) {
    for (const auto& [bodies, noise] :
         {std::pair(round_rod, 0.0), {round_rod, 0.03}, {drilled_bar, 0.0}, {drilled_bar, 0.03}}) {
      const Parameters found{
          polynomial_of(backend, scan_of_bodies(spec, bodies, unhardened, noise))};
      EXPECT_EQ(found.real("quadratic"), 0) << name << " " << bodies.size() << " " << noise;
      EXPECT_EQ(found.real("cubic"), 0) << name << " " << bodies.size() << " " << noise;
    }
  }
}

void takes_the_cupping_out_of_a_rod(Backend& backend) {
  const Array scan =
      scan_of_bodies(beam_spec("fan", even_angles(240, 360), 1, 128), round_rod, hardened, 0);
  const auto rim_over_middle = [&](const Array& lines) {
    const Array slice =
        apply_stage(backend, "fdk_backproject",
                    apply_stage(backend, "fdk_filter", lines, {{"window", "hann"}}));
    return slice.at(64 * 128 + 107) / slice.at(64 * 128 + 64);
  };
  EXPECT_GT(rim_over_middle(scan), 1.08);
  EXPECT_NEAR(rim_over_middle(apply_stage(backend, "remove_beam_hardening", scan,
                                          polynomial_of(backend, scan))),
              1, 0.005);
}

void refuses_what_cannot_decide(Backend& backend) {
  const ArraySpec fan = beam_spec("fan", even_angles(240, 360), 1, 128);
  const auto expect = [&](const ArraySpec& spec, const Bodies& bodies, const char* cause) {
    const Array scan = scan_of_bodies(spec, bodies, hardened, 0);
    EXPECT_THAT(refusal([&] { polynomial_of(backend, scan); }),
                testing::AllOf(testing::HasSubstr(cause), testing::HasSubstr("give remove_beam")));
  };
  expect(fan, {}, "no object");
  expect(fan, {{0, 0, 0, 20, 20, 1e3, 0.05}}, "wider than the detector");
  expect(fan, {{0, 0, 0, 12, 12, 1e3, 0.3}, {0, 0, 0, 11, 11, 1e3, -0.3}}, "too thin");
  expect(fan, {round_rod[0], {4, 2, 0, 4, 4, 1e3, 0.08}}, "several materials");
  expect(fan, {{0, 0, 0, 12, 12, 1e3, 0.02}, {4, 2, 0, 4, 4, 1e3, 0.2}}, "several materials");
  expect(beam_spec("fan", even_angles(100, 150), 1, 128), round_rod, "from all sides");
  // Under one energy, a light core is no cupping.
  const Array cored =
      scan_of_bodies(fan, {round_rod[0], {0, 0, 0, 6, 6, 1e3, -0.008}}, unhardened, 0);
  EXPECT_THAT(refusal([&] { polynomial_of(backend, cored); }),
              testing::HasSubstr("several materials"));
  ArraySpec high = beam_spec("cone", even_angles(20, 360), 2, 128);
  high.attributes.set(attribute::center_row, -40);
  expect(high, round_rod, "from the source's plane");
}

void reads_the_row_that_it_is_given(Backend& backend) {
  const Array scan = scan_of_bodies(beam_spec("parallel", even_angles(90, 180), 41, 64),
                                    {{0, 0, 8, 12, 12, 4, 0.1}}, hardened, 0);
  EXPECT_THAT(refusal([&] { polynomial_of(backend, scan); }), testing::HasSubstr("no object"));
  EXPECT_LT(departure_from_a_line(backend, polynomial_of(backend, scan, {{"row", Index{36}}})),
            0.004);
  EXPECT_THAT(refusal([&] { polynomial_of(backend, scan, {{"row", Index{41}}}); }),
              testing::HasSubstr("rows 0 to 40"));
}

std::vector<Case> binned_rows() {
  const Array scan =
      scan_of_bodies(beam_spec("cone", even_angles(120, 360), 5, 301), round_rod, hardened);
  return {{"bins of 2 x 2", {{"input", with_values(scan, {{620, nan}})}}, {}}};
}

const Registration find_beam_hardening_suite(
    {"find_beam_hardening",
     [] { return drawn_cases("find_beam_hardening", binned_rows); },
     {{"a wedge", straightens_a_wedge},
      {"a grain", overlooks_a_grain},
      {"overlooks starved pixels", overlooks_starved_pixels},
      {"one energy", leaves_one_energy_alone},
      {"cupping", takes_the_cupping_out_of_a_rod},
      {"refusals", refuses_what_cannot_decide},
      {"another row", reads_the_row_that_it_is_given}}});

}  // namespace
}  // namespace lockstep::test
