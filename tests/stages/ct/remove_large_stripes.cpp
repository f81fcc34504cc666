#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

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

const Registration remove_large_stripes_suite(drawn("remove_large_stripes",
                                                    repairs_only_the_stripes));

}  // namespace
}  // namespace lockstep::test
