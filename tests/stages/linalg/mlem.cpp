#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

const Registration mlem_suite(drawn("mlem", [](Backend& backend) { solved(backend, "mlem"); }));

}  // namespace
}  // namespace lockstep::test
