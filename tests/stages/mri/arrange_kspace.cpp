#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void coils_last(Backend& backend) {
  const Array stored = array_from(image_spec({5, 1, 7, 2}, DType::complex64),
                                  [](Index i) { return static_cast<double>(i); });
  const Array arranged = apply_stage(backend, "arrange_kspace", stored);
  EXPECT_EQ(describe(arranged.spec()), "complex64 (coil 2, y 5, x 7)");
  EXPECT_EQ(values_of(arranged)[std::size_t{2} * (35 + 7)], 2 * (7 * 2 + 1));
}

const Registration arrange_kspace_suite(drawn("arrange_kspace", coils_last));

}  // namespace
}  // namespace lockstep::test
