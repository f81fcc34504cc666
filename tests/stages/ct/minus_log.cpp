#include <cmath>

#include "core/base/random.hpp"
#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> minus_log_cases() {
  const Random random(4);
  return {
      {"odd sizes", {{"input", random_array(image_spec({7, 3, 211}), 1, -0.01, 1.1)}}, {}},
      {"near 1", {{"input", random_array(image_spec({1021}), 2, 0.99, 1.01)}}, {}},
      {"24 decades",
       {{"input", array_from(image_spec({997}),
                             [&](Index i) { return std::pow(10, 24 * random.uniform(i) - 12); })}},
       {{"floor", 1e-20}}},
      {"not finite", {{"input", array_of({5}, {nan, inf, -inf, 0, 0.5})}}, {}},
      {"one element", {{"input", array_of({1}, {3}, DType::uint8)}}, {}}};
}

void minus_log_by_hand(Backend& backend) {
  const HostResult result =
      run_stage(backend, "minus_log",
                {{"input", array_of({6}, {1, 0.5, std::exp(-3), 0, -1, nan})}}, {{"floor", 0.01}});
  EXPECT_THAT(values_of(result.outputs[0]), near({0, 0.6931472, 3, 4.6051702, 4.6051702, 0}, 1e-6));
  EXPECT_EQ(result.counts, (Counts{{"floored", 2}, {"not_finite", 1}}));
}

const Registration minus_log_suite({"minus_log",
                                    minus_log_cases,
                                    {{"by hand", minus_log_by_hand}}});

}  // namespace
}  // namespace lockstep::test
