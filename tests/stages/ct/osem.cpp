#include "tests/stages/ct/iterative.hpp"

namespace lockstep::test {
namespace {

const Registration osem_suite(drawn("osem", [](Backend& backend) {
  recovers(backend, "osem", 45, 5, 0.025);
}));

}  // namespace
}  // namespace lockstep::test
