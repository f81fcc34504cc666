#include <cmath>
#include <tuple>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

constexpr Index ring_columns = 256;

constexpr double ring_center = 130.3;

/// A tube, a fibre on the axis and a pin beside it are as steady as stripes, or nearly.
std::vector<std::vector<Disc>> steady_objects() {
  const Disc body{0, 0, 100, 0.003};
  return {{{0, 0, 90, 0.03}, {0, 0, 87, -0.03}, {30, 20, 16, 0.005}},
          {body, {0, 0, 1.5, 0.1}},
          {body, {3, 1, 1.5, 0.3}},
          {body, {40, -20, 25, 0.004}, {-50, 10, 4, 0.02}}};
}

Array noisy_scan_of(const std::vector<Disc>& discs) {
  const Array exact =
      project_discs(scan_spec(even_angles(240), 1, ring_columns), ring_center, discs);
  const Array noise = random_array(exact.spec(), 3, -0.01, 0.01);
  return array_from(exact.spec(), [&](Index i) { return exact.at(i) + noise.at(i); });
}

/// The norm of the ramp-filtered difference, which is what back projection spreads into rings.
double ring_strength(Backend& backend, const Array& scan, const Array& clean) {
  const Array difference =
      array_from(scan.spec(), [&](Index i) { return scan.at(i) - clean.at(i); });
  double squares = 0;
  for (const double value : values_of(apply_stage(backend, "fbp_filter", difference)))
    squares += value * value;
  return std::sqrt(squares);
}

void spares_a_sound_scan(Backend& backend) {
  for (const std::vector<Disc>& discs : steady_objects()) {
    const Array scan = noisy_scan_of(discs);
    EXPECT_LT(judge(apply_stage(backend, "remove_rings", scan, {{"center", ring_center}}), scan, {})
                  .max_abs_error,
              0.003);
  }
  // A leaning axis is two columns off in this row.
  const Array tube = noisy_scan_of(steady_objects()[0]);
  EXPECT_LT(
      judge(apply_stage(backend, "remove_rings", tube, {{"center", ring_center + 2}}), tube, {})
          .max_abs_error,
      0.003);
}

void removes_each_kind_of_stripe(Backend& backend) {
  const Array gains = random_array(image_spec({ring_columns}), 5, -0.02, 0.02);
  using Fault = std::function<double(double value, Index view, Index column)>;
  const std::vector<std::tuple<std::string, double, Fault>> faults{
      {"gains", 0.4, [&](double value, Index, Index column) { return value + gains.at(column); }},
      {"stuck", 0.02,
       [](double value, Index, Index column) {
         return column == 70 || column / 2 == 85 ? 2 : value;
       }},
      {"flickers", 0.02,
       [](double value, Index view, Index column) {
         return column == 70 && view % 7 == 0 ? 14 : value;
       }},
      {"not linear", 0.1,
       [](double value, Index, Index column) { return column == 70 ? 2 * value + 0.1 : value; }},
      {"wide", 0.1,
       [](double value, Index, Index column) { return column / 20 == 3 ? value + 0.1 : value; }}};
  for (const std::vector<Disc>& discs : steady_objects()) {
    const Array clean = noisy_scan_of(discs);
    for (const auto& [name, share, fault] : faults) {
      const Array spoilt = array_from(clean.spec(), [&](Index i) {
        return fault(clean.at(i), i / ring_columns, i % ring_columns);
      });
      const Array mended = apply_stage(backend, "remove_rings", spoilt, {{"center", ring_center}});
      EXPECT_LT(ring_strength(backend, mended, clean),
                share * ring_strength(backend, spoilt, clean))
          << name << " " << discs[1].radius;
    }
  }
}

const Registration remove_rings_suite({"remove_rings",
                                       [] { return drawn_cases("remove_rings"); },
                                       {{"a sound scan", spares_a_sound_scan},
                                        {"stripes", removes_each_kind_of_stripe}}});

}  // namespace
}  // namespace lockstep::test
