#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void repairs_lone_pixels(Backend& backend) {
  const Array slope =
      array_from(image_spec({7, 9}), [](Index i) { return static_cast<double>(100 + i % 9); });
  const Array spot = with_values(slope, {{41, 300},
                                         {43, 300},
                                         {59, 300},
                                         {61, 300},
                                         {42, 500},
                                         {50, 500},
                                         {51, 900},
                                         {52, 500},
                                         {60, 500}});
  EXPECT_THAT(
      applied(backend, "repair_pixels", with_values(spot, {{11, 65535}, {15, 0}, {38, nan}})),
      near(values_of(spot), 0));
  for (const Array& spoilt :
       {with_values(slope, {{30, 900}, {31, 900}, {39, 900}, {40, 900}}),
        array_from(slope.spec(), [&](Index i) { return i % 9 == 4 ? 0 : slope.at(i); })})
    EXPECT_THAT(applied(backend, "repair_pixels", spoilt), near(values_of(slope), 1));
}

const Registration repair_pixels_suite(drawn("repair_pixels", repairs_lone_pixels));

}  // namespace
}  // namespace lockstep::test
