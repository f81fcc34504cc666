#include "tests/stages/ct/stripes.hpp"

namespace lockstep::test {
namespace {

const Registration wavelet_stripes_suite(drawn("wavelet_stripes", [](Backend& backend) {
  damps_only_steady_detail(backend, "wavelet_stripes");
}));

}  // namespace
}  // namespace lockstep::test
