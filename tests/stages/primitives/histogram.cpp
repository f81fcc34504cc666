#include <cstdint>

#include "tests/stages/primitives/operands.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> histogram_cases() {
  return {{"large counts", one({301, 499}), {{"bins", Index{13}}, {"low", -0.9}, {"high", 0.8}}},
          {"more bins than fit in a block", one({20011}, DType::float64), {{"bins", Index{9001}}}},
          {"integers", one({997}, DType::uint8), {{"high", 256.0}}},
          {"NaN and infinity", odd_values(), {}},
          {"one bin", one({1}), {{"bins", Index{1}}, {"low", -1.0}}}};
}

void histogram_by_hand(Backend& backend) {
  const Array counts =
      apply_stage(backend, "histogram", array_of({8}, {-0.1, 0, 0.9, 1, 2.5, 3, 3.1, nan}),
                  {{"bins", Index{3}}, {"high", 3.0}});
  EXPECT_THAT(counts.values<std::int64_t>(), ElementsAre(2, 1, 2));
}

const Registration histogram_suite({"histogram",
                                    histogram_cases,
                                    {{"by hand", histogram_by_hand}}});

}  // namespace
}  // namespace lockstep::test
