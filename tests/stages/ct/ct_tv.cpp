#include "tests/stages/ct/iterative.hpp"

namespace lockstep::test {
namespace {

const Registration ct_tv_suite(drawn("ct_tv", [](Backend& backend) {
  recovers(backend, "ct_tv", 15, 100, 0.025);
}));

}  // namespace
}  // namespace lockstep::test
