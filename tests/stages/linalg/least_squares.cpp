#include <cmath>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

/// Parabolas through 31 years, whose columns span seven decades.
void fits_whatever_the_units(Backend& backend) {
  const auto year = [](Index row) { return static_cast<double>(1990 + row); };
  const Array matrix = array_from(image_spec({31, 3}, DType::float64),
                                  [&](Index i) { return std::pow(year(i / 3), i % 3); });
  const Array rhs = array_from(image_spec({31, 2}, DType::float64), [&](Index i) {
    const double since = year(i / 2) - 2005;
    return (3 + since / 2 + since * since / 10) * (i % 2 == 0 ? 1 : -1e-9);
  });
  const std::vector<double> expected{401003, -401003e-9, -400.5, 400.5e-9, 0.1, -0.1e-9};
  for (const char* method : {"qr", "cgls"}) {
    const Array x =
        run_stage(backend, "least_squares", {{"input", matrix}, {"rhs", rhs}}, {{"method", method}})
            .outputs[0];
    for (Index i = 0; i < 6; ++i) EXPECT_NEAR(x.at(i) / expected[i], 1, 1e-6) << method;
  }
  const Arrays twins{{"input", array_of({2, 2}, {1, 2, 1, 2})}, {"rhs", array_of({2}, {4, 6})}};
  EXPECT_THAT(values_of(run_stage(backend, "least_squares", twins).outputs[0]), near({1, 2}, 1e-6));
}

const Registration least_squares_suite(drawn("least_squares", fits_whatever_the_units));

}  // namespace
}  // namespace lockstep::test
