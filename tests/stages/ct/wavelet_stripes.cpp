#include "tests/stages/ct/stripes.hpp"

namespace lockstep::test {
namespace {

/// A GPU takes these rows in five batches, of which the last is short.
std::vector<Case> many_rows() {
  return {
      {"many rows", {{"input", random_array(scan_spec(even_angles(64, 180), 131, 128), 1)}}, {}}};
}

const Registration wavelet_stripes_suite(drawn(
    "wavelet_stripes",
    [](Backend& backend) { damps_only_steady_detail(backend, "wavelet_stripes"); }, many_rows));

}  // namespace
}  // namespace lockstep::test
