#include <fmt/format.h>

#include "tests/stages/filters/windows.hpp"

namespace lockstep::test {
namespace {

void opened_and_closed(Backend& backend) {
  const Array line = array_of({1, 8}, {0, 5, 0, 0, 2, 3, 2, 0});
  EXPECT_THAT(applied(backend, "morphology", line), ElementsAre(0, 0, 0, 0, 2, 2, 2, 0));
  EXPECT_THAT(applied(backend, "morphology", line, {{"op", "dilate"}}),
              ElementsAre(5, 5, 5, 2, 3, 3, 3, 2));
  // These windows are wider and taller than their image.
  const Array small = array_of({2, 3}, {1, 5, 6, 7, 8, 9});
  ParameterValues erode{{"op", "erode"}, {"size", Index{5}}, {"shape", "ball"}};
  EXPECT_THAT(applied(backend, "morphology", small, erode), ElementsAre(1, 1, 1, 1, 1, 5));
  erode["size"] = Index{21};
  EXPECT_THAT(applied(backend, "morphology", small, erode), ElementsAre(1, 1, 1, 1, 1, 1));
  erode["border"] = "constant";
  EXPECT_THAT(applied(backend, "morphology", small, erode), ElementsAre(0, 0, 0, 0, 0, 0));
}

std::vector<Case> windows_of_every_width() {
  std::vector<Case> cases;
  for (std::size_t turn = 0; const Index size : {3, 5, 7, 13, 29, 31, 51, 129, 131}) {
    const std::string border(filters::border_names.at(turn++ % filters::border_names.size()));
    const Array signed_values =
        random_array(image_spec({37, 301}, size == 13 ? DType::float64 : DType::float32), 5, -1, 9);
    for (const char* shape : {"box", "ball"}) {
      if (size > 51 && shape == std::string_view("ball")) continue;
      cases.push_back({fmt::format("a {} of {}", shape, size),
                       {{"input", signed_values}},
                       {{"op", size > 31 ? "dilate" : "open"},
                        {"size", size},
                        {"shape", shape},
                        {"border", border}}});
    }
  }
  return cases;
}

const Registration morphology_suite(drawn("morphology", opened_and_closed, windows_of_every_width));

}  // namespace
}  // namespace lockstep::test
