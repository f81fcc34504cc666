#include "tests/stages/mri/kspace.hpp"

namespace lockstep::test {
namespace {

/// The coils see one signal times (3i, -4, 0), and so its component has five times the signal.
void one_signal_needs_one_coil(Backend& backend) {
  const Array coils = kspace_of({{"coil", 3}, {"x", 2}}, {0, 3, -6, 0, -4, 0, 0, -8, 0, 0, 0, 0});
  EXPECT_THAT(applied(backend, "compress_coils", coils, {{"coils", Index{2}}}),
              near({-5, 0, 0, -10, 0, 0, 0, 0}, 1e-5));
}

const Registration compress_coils_suite(drawn("compress_coils", one_signal_needs_one_coil));

}  // namespace
}  // namespace lockstep::test
