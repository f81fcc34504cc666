#include "tests/stages/ct/iterative.hpp"

namespace lockstep::test {
namespace {

const Registration sart_suite(drawn("sart", [](Backend& backend) {
  recovers(backend, "sart", 45, 10, 0.025);
}));

}  // namespace
}  // namespace lockstep::test
