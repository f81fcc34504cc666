#include "tests/stages/suites.hpp"

namespace lockstep::test {
namespace {

void labelled(Backend& backend) {
  const Array mask = array_of({3, 4}, {1, 0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 5});
  EXPECT_THAT(applied(backend, "label", mask), ElementsAre(1, 0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 2));
  EXPECT_EQ(
      run_stage(backend, "label", {{"input", mask}}, {{"connectivity", "full"}}).outputs[1].at(0),
      1);
}

std::vector<Case> long_parts() {
  const Array comb = array_from(image_spec({301, 523}, DType::uint8),
                                [](Index i) { return i % 523 % 2 == 0 || i / 523 == 300 ? 1 : 0; });
  return {{"teeth that join only at the bottom", {{"input", comb}}, {}},
          {"one long line",
           {{"input", array_from(image_spec({1, 50001}, DType::uint8),
                                 [](Index i) { return i == 40000 ? 0 : 1; })}},
           {}}};
}

const Registration label_suite(drawn("label", labelled, long_parts));

}  // namespace
}  // namespace lockstep::test
