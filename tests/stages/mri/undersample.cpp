#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void lines_kept(Backend& backend) {
  const Array ones = array_from(image_spec({2, 192, 1}), [](Index) { return 1; });
  const Array kept = apply_stage(backend, "undersample", ones);
  for (const Index frame : {0, 192}) {
    double count = 0;
    for (Index y = 0; y < 192; ++y) count += kept.at(frame + y);
    EXPECT_EQ(count, 48);
    for (Index y = 92; y < 100; ++y) EXPECT_EQ(kept.at(frame + y), 1);
  }
  EXPECT_THAT(applied(backend, "undersample", array_of({4, 1}, {1, 2, 3, 4}),
                      {{"pattern", "regular"}, {"acceleration", Index{2}}, {"center", Index{0}}}),
              ElementsAre(1, 0, 0, 0, 3, 0, 0, 0));
}

const Registration undersample_suite(drawn("undersample", lines_kept));

}  // namespace
}  // namespace lockstep::test
