#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

const Registration svd_suite(drawn("svd", [](Backend& backend) { truncated(backend, "svd"); }));

}  // namespace
}  // namespace lockstep::test
