#include "tests/stages/ct/iterative.hpp"

namespace lockstep::test {
namespace {

const Registration sirt_suite(drawn("sirt", [](Backend& backend) {
  recovers(backend, "sirt", 45, 100, 0.025);
}));

}  // namespace
}  // namespace lockstep::test
