#include "tests/stages/linalg/matrices.hpp"

namespace lockstep::test {
namespace {

const Registration kaczmarz_suite(drawn("kaczmarz",
                                        [](Backend& backend) { solved(backend, "kaczmarz"); }));

}  // namespace
}  // namespace lockstep::test
