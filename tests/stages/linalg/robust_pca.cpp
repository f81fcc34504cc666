#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

const Registration robust_pca_suite(drawn("robust_pca", [](Backend& backend) {
  recovered(backend, "robust_pca", "sample:corrupted", 1e-5);
}));

}  // namespace
}  // namespace lockstep::test
