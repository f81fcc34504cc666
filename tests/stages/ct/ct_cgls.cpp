#include "tests/stages/ct/iterative.hpp"

namespace lockstep::test {
namespace {

const Registration ct_cgls_suite(drawn("ct_cgls", [](Backend& backend) {
  recovers(backend, "ct_cgls", 45, 6, 0.04);
}));

}  // namespace
}  // namespace lockstep::test
