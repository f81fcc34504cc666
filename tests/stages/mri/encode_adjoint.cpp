#include <numbers>

#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void combine_two_coils(Backend& backend) {
  const auto coils = [](const std::vector<double>& parts) {
    return Array({DType::complex64, {{"coil", 2}, {"y", 1}, {"x", 2}}, {}},
                 array_of({8}, parts).memory());
  };
  // The maps are 1 and 2i, and only k = 0 is measured.
  const Arrays inputs{{"input", coils({9, 9, 2, 0, 9, 9, 0, 1})},
                      {"kspace", coils({0, 0, 1, 0, 0, 0, 0, 0})},
                      {"maps", coils({1, 0, 1, 0, 0, 2, 0, 2})}};
  const double root = std::numbers::sqrt2;
  EXPECT_THAT(values_of(parts_of(run_stage(backend, "encode_adjoint", inputs).outputs[0])),
              near({2 * root, 0, 2 * root, 0}, 1e-5));
}

const Registration encode_adjoint_suite(drawn("encode_adjoint", combine_two_coils));

}  // namespace
}  // namespace lockstep::test
