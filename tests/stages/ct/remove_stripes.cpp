#include "tests/stages/ct/scans.hpp"

namespace lockstep::test {
namespace {

std::vector<Case> stripe_cases() {
  std::vector<Case> cases{
      {"odd sizes", uniform_scan(43, 3, 149), {}},
      {"ties", uniform_scan(67, 2, 31, DType::uint8, 5), {{"size", Index{5}}}},
      {"ties across sorted runs", uniform_scan(8209, 1, 3, DType::uint8, 50), {{"size", Index{3}}}},
      {"float64", uniform_scan(11, 2, 13, DType::float64), {}},
      {"one element", uniform_scan(1, 1, 1), {}},
      {"NaN, infinity and zeros",
       {{"input", with_values(uniform_scan(9, 1, 7).at("input"),
                              {{0, nan}, {8, -nan}, {9, inf}, {17, -0.0}, {24, 0.0}, {30, -inf}})}},
       {{"size", Index{3}}}}};
  for (const Index size : {13, 21, 23, 51, 53, 127}) {
    cases.push_back({"size " + std::to_string(size),
                     uniform_scan(5, 1, size < 100 ? 137 : 29),
                     {{"size", size}}});
  }
  for (const Index views : {512, 513, 1031, 1537, 2053, 3079, 4096}) {
    cases.push_back(
        {std::to_string(views) + " views", uniform_scan(views, 1, 5), {{"size", Index{3}}}});
  }
  return cases;
}

void stripes_by_hand(Backend& backend) {
  // The middle column is 10 too high. Sorted, the rows are (1 12 3), (4 15 6) and (7 18 9).
  const Array scan(scan_spec({0, 60, 120}, 1, 3),
                   array_of({9}, {7, 12, 6, 1, 18, 9, 4, 15, 3}).memory());
  EXPECT_THAT(values_of(apply_stage(backend, "remove_stripes", scan, {{"size", Index{3}}})),
              ElementsAre(7, 3, 6, 1, 9, 9, 4, 6, 3));
}

void stripes_tie_by_view(Backend& backend) {
  const Array scan(scan_spec({0, 90}, 1, 3), array_of({6}, {2, 9, 2, 1, 9, 1}).memory());
  EXPECT_THAT(values_of(apply_stage(backend, "remove_stripes", scan, {{"size", Index{3}}})),
              ElementsAre(2, 1, 2, 1, 2, 1));
}

const Registration remove_stripes_suite({"remove_stripes",
                                         stripe_cases,
                                         {{"by hand", stripes_by_hand},
                                          {"ties", stripes_tie_by_view}}});

}  // namespace
}  // namespace lockstep::test
