#include "tests/stages/suites.hpp"

#include <map>
#include <utility>

#include "core/stages/example.hpp"

namespace lockstep::test {
namespace {

std::map<std::string, Suite>& registered_suites() {
  static std::map<std::string, Suite> suites;
  return suites;
}

}  // namespace

Registration::Registration(Suite suite) {
  const std::string kind = suite.name;
  registered_suites().emplace(kind, std::move(suite));
}

const Suite& suite_of(const std::string& kind) { return registered_suites().at(kind); }

std::vector<Case> drawn_cases(const std::string& kind, std::vector<Case> (*further)()) {
  using selftest::Draw;
  std::vector<Case> cases;
  for (Index number = 0; number < 8; ++number) {
    Draw draw(7, number);
    draw.values = static_cast<Draw::Values>(number % 3);
    draw.dtype = number % 4 == 3 ? DType::float64 : DType::float32;
    const selftest::StageExample example = selftest::draw_example(kind, draw);
    cases.push_back({describe(example, draw), example.inputs, example.parameters});
  }
  if (further) std::ranges::move(further(), std::back_inserter(cases));
  return cases;
}

Suite drawn(const std::string& kind, void (*answer)(Backend&), std::vector<Case> (*further)()) {
  return {kind, [=] { return drawn_cases(kind, further); }, {{"by hand", answer}}};
}

std::vector<double> applied(Backend& backend, const std::string& kind, const Array& input,
                            const ParameterValues& parameters) {
  return values_of(apply_stage(backend, kind, input, parameters));
}

}  // namespace lockstep::test
