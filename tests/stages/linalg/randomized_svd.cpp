#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

const Registration randomized_svd_suite(drawn("randomized_svd", [](Backend& backend) {
  truncated(backend, "randomized_svd");
}));

}  // namespace
}  // namespace lockstep::test
