#include "core/stages/example.hpp"

#include <utility>

#include "core/stages/catalog.hpp"
#include "core/stages/filters/border.hpp"

namespace lockstep::selftest {

std::string any_border(Draw& draw) {
  return draw.one_of({filters::border_names.begin(), filters::border_names.end()});
}

StageExample on_images(Draw& draw, ParameterValues parameters, Index least, Index most) {
  const bool volumes = draw.integer(0, 2) == 0;
  parameters["dimensions"] = Index{volumes ? 3 : 2};
  const auto length = [&](Index longest) { return least - 1 + draw.size(longest); };
  return {{{"input", draw.image(volumes ? Shape{least - 1 + draw.depth(5), length(most / 10),
                                                length(most / 4)}
                                        : Shape{draw.depth(2), length(most / 2), length(most)})}},
          std::move(parameters)};
}

ParameterValues few_steps(ParameterValues parameters) {
  parameters.insert({{"iterations", Index{3}}, {"stop_at", 0.0}});
  return parameters;
}

StageExample draw_example(const std::string& kind, Draw& draw) {
  draw.window = 2 * draw.integer(1, 3) + 1;
  return find_stage(kind).example(draw);
}

std::string describe(const StageExample& example, const Draw& draw) {
  Names parts{describe(example.inputs.at("input").spec()), draw.describe()};
  for (const auto& [name, value] : example.parameters) parts.push_back(name + " " + to_text(value));
  return join(parts);
}

}  // namespace lockstep::selftest
