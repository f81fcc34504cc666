#include "tests/stages/ct/stripes.hpp"

namespace lockstep::test {
namespace {

const Registration normalize_stripes_suite(drawn("normalize_stripes", [](Backend& backend) {
  damps_only_steady_detail(backend, "normalize_stripes");
}));

}  // namespace
}  // namespace lockstep::test
