#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

const Registration complete_matrix_suite(drawn("complete_matrix", [](Backend& backend) {
  recovered(backend, "complete_matrix", "sample:incomplete", 1e-2);
}));

}  // namespace
}  // namespace lockstep::test
